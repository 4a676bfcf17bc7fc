/* Matches the items of PMSHIM_SYMBOLS against the functions of a module. Context: setup. */
#pragma once

#include "plan/target.h"
#include "rt/text.h"

#define PMS_HINTS_MAX 32

struct pms_chooser {
	struct pms_selectors *list;
	struct pms_chooser_name *names, *imports; /* uthash */
	struct pms_selector **globs;
	size_t glob_count;
	/* Demangling is slow: it is skipped for a name that holds none of these words. */
	const char *hints[PMS_HINTS_MAX];
	size_t hint_count;
	bool demangles_all;
	struct pms_pool *pool;
};

/* How a module is known. */
struct pms_module_names {
	const char *name, *real_name; /* without directories; they differ across a symbolic link */
	bool is_program;
};

bool pms_chooser_init(struct pms_chooser *chooser, struct pms_selectors *list,
		      struct pms_pool *pool);

/* Whether an item looks in this module at all. */
bool pms_selector_covers(const struct pms_selector *selector,
			 const struct pms_module_names *module);
bool pms_chooser_covers(const struct pms_chooser *chooser, const struct pms_module_names *module);

/*
 * Finds the targets in an opened module, and marks the items that matched. The program must come
 * first. If there are any, the module's symbols are left sorted. False when memory runs out.
 */
bool pms_choose(struct pms_chooser *chooser, struct pms_object *object,
		const struct pms_module_names *module, struct pms_targets *targets,
		struct pms_pool *scratch);

/* Appends the name of a target's row. */
void pms_target_name(struct pms_text *out, const struct pms_target *target);
