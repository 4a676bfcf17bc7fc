/* The /OPTION part of an item of PMSHIM_SYMBOLS. */
#pragma once

#include "config/expr.h"

#define PMS_KEY_PARTS 3 /* callee=, name= and key= */
#define PMS_OPTIONS_EXPRS (PMS_KEY_PARTS + 3)

enum pms_key_kind {
	PMS_KEY_NONE,
	PMS_KEY_CALLEE,
	PMS_KEY_SIGNED,
	PMS_KEY_UNSIGNED,
	PMS_KEY_NAME,
	PMS_KEY_LABEL, /* in a row: an integer key whose label could be read */
};

struct pms_options {
	union {
		struct {
			struct pms_expr items, label, length;
			struct pms_expr
				keys[PMS_KEY_PARTS]; /* in the order in which they were written */
		};
		struct pms_expr exprs[PMS_OPTIONS_EXPRS];
	};
	const char *as;			  /* or NULL */
	uint8_t key_kinds[PMS_KEY_PARTS]; /* enum pms_key_kind */
	uint8_t key_count;
	bool count_only, fold, outer_only;
	/* Given with `pmshim ctl hook`, or else taken from the settings. */
	uint64_t slower_than;
	bool detail;
	uint8_t callgraph; /* enum pms_callgraph */
};

/*
 * Parses one option into `options`, modifying and borrowing `text`. Returns NULL, or an error
 * message, which may be pms_expr_needs_types.
 */
const char *pms_options_parse(struct pms_options *options, char *text, struct pms_pool *pool);
/* Once all are parsed: NULL, or why they do not go together. */
const char *pms_options_check(const struct pms_options *options);

bool pms_options_any(const struct pms_options *options);
bool pms_options_equal(const struct pms_options *a, const struct pms_options *b);
/* Copies all that they point to into this pool. False when memory runs out. */
bool pms_options_keep(struct pms_options *options, struct pms_pool *pool);
bool pms_options_read_memory(const struct pms_options *options);
/* Whether a fast probe can find the row and the items: with at most one key, and only chains. */
bool pms_options_are_quick(const struct pms_options *options);

static inline bool pms_options_have_key(const struct pms_options *options, enum pms_key_kind kind)
{
	for (unsigned i = 0; i < options->key_count; i++)
		if (options->key_kinds[i] == kind)
			return true;
	return false;
}
