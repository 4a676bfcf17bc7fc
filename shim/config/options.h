/* The /OPTION part of an item of PMSHIM_SYMBOLS. */
#pragma once

#include "rt/base.h"

#define PMS_LOADS_MAX 4
#define PMS_KEY_PARTS 3 /* callee=, name= and key= */

enum pms_source { PMS_SOURCE_NONE, PMS_SOURCE_ARGUMENT, PMS_SOURCE_RESULT };
enum pms_key_kind { PMS_KEY_NONE, PMS_KEY_CALLEE, PMS_KEY_SIGNED, PMS_KEY_UNSIGNED, PMS_KEY_NAME };

/*
 * An expression such as [[arg1+8]+16]:u16, which is evaluated as:
 *
 *   value = the register
 *   for each load i: value = *(value + offsets[i])
 *   value += addend
 *
 * The last load has the width of the expression's type. The others load pointers.
 */
struct pms_expr {
	uint8_t source;	    /* enum pms_source. The return value allows no loads */
	uint8_t argument;   /* counted from 0 */
	uint8_t spare_bits; /* 64 minus the width of the type */
	bool is_signed;
	uint8_t loads;
	int32_t offsets[PMS_LOADS_MAX];
	int32_t addend; /* 0 except for name= */
};

struct pms_options {
	struct pms_expr items;
	/* The keys, in the order in which the user wrote them. */
	struct pms_key {
		struct pms_expr expr;
		uint8_t kind; /* enum pms_key_kind */
	} keys[PMS_KEY_PARTS];
	uint8_t key_count;
	bool count_only;
	/* Given with `pmshim ctl hook`, or else taken from the settings. */
	uint64_t slower_than;
	bool detail;
	uint8_t callgraph; /* enum pms_callgraph */
};

/*
 * What pms_options_parse() returns for an option that names a parameter or a field. Only the tool
 * can resolve those, from debug information.
 */
extern const char pms_options_need_types[];

/* Parses one option into `options`, modifying `text`. Returns NULL, or an error message. */
const char *pms_options_parse(struct pms_options *options, char *text);

bool pms_options_equal(const struct pms_options *a, const struct pms_options *b);

static inline bool pms_options_have_key(const struct pms_options *options, enum pms_key_kind kind)
{
	for (unsigned i = 0; i < options->key_count; i++)
		if (options->keys[i].kind == kind)
			return true;
	return false;
}

/* Truncates a raw value to the expression's type, then sign- or zero-extends it. */
PMS_INLINE int64_t pms_expr_value(struct pms_expr expr, uint64_t raw)
{
	raw <<= expr.spare_bits;
	return expr.is_signed ? (int64_t)raw >> expr.spare_bits : (int64_t)(raw >> expr.spare_bits);
}
