/* Matches the items of PMSHIM_SYMBOLS against the functions of a module. Context: setup. */
#pragma once

#include "plan/target.h"
#include "rt/text.h"

#define PMS_HINTS_MAX 32

/* The list of items, indexed so that a symbol can be matched against it quickly. */
struct pms_matcher {
	struct pms_selectors *list;
	struct pms_matcher_name *names;	  /* uthash: the items that are plain names */
	struct pms_matcher_name *imports; /* uthash: a stripped program's imports */
	struct pms_selector **globs;
	size_t glob_count;
	/* Demangling is slow, so it is skipped for a symbol that holds none of these words. */
	const char *hints[PMS_HINTS_MAX];
	size_t hint_count;
	/* Some item offers no such word, so every mangled symbol is demangled. */
	bool demangles_all;
	struct pms_pool *pool;
};

/* The names that the @module part of an item is matched against. */
struct pms_module_names {
	const char *name, *real_name; /* without directories; they differ across a symbolic link */
	bool is_program;
};

/* Borrows `list` and `pool` for as long as the matcher is used. False when memory runs out. */
bool pms_matcher_init(struct pms_matcher *matcher, struct pms_selectors *list,
		      struct pms_pool *pool);

/* Whether this item, or any item, can select functions of the module. */
bool pms_selector_covers(const struct pms_selector *selector,
			 const struct pms_module_names *module);
bool pms_matcher_covers(const struct pms_matcher *matcher, const struct pms_module_names *module);

/*
 * Finds the targets in an opened module, and marks the items that matched. Call it for the program
 * first, whose imports decide the default targets in libraries. The targets live in `scratch`; if
 * there are any, the module's symbols are left sorted. False when memory runs out.
 */
bool pms_matcher_select(struct pms_matcher *matcher, struct pms_object *object,
			const struct pms_module_names *module, struct pms_targets *targets,
			struct pms_pool *scratch);

/* Appends the name of a target's row. */
void pms_target_name(struct pms_text *out, const struct pms_target *target);
