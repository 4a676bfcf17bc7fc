/* Finds the items of PMSHIM_SYMBOLS that match a symbol, however they spell it. Context: setup. */
#pragma once

#include "config/selectors.h"
#include "elf/spelling.h"
#include "elf/symbols.h"

#define PMS_HINTS_MAX 32

/* The list of items, indexed so that a symbol can be matched against it quickly. */
struct pms_matcher {
	struct pms_selectors *list;
	struct pms_matcher_name *names;	  /* uthash: the items that are plain names */
	struct pms_matcher_name *words;	  /* uthash: the same, by pms_spelling_last_word() */
	struct pms_matcher_name *imports; /* uthash: a stripped program's imports */
	struct pms_selector **globs;
	size_t glob_count;
	bool has_signature_globs; /* some glob has a (, so may be meant for parameters */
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
	const char *soname; /* or NULL */
};

/* Is told of each item that matches a symbol, perhaps several times. */
struct pms_match_listener {
	void (*hear)(struct pms_match_listener *listener, struct pms_selector *item,
		     enum pms_fit fit);
	const bool *covers; /* by its position, whether each item is to be tried */
};

/* Borrows `list` and `pool` for as long as the matcher is used. False when memory runs out. */
bool pms_matcher_init(struct pms_matcher *matcher, struct pms_selectors *list,
		      struct pms_pool *pool);
void pms_matcher_match(const struct pms_matcher *matcher, const struct pms_symbol *symbol,
		       struct pms_match_listener *listener);

/* Whether it is libc, the loader or a language's runtime, which a glob has to name to match in. */
bool pms_module_is_runtime(const struct pms_module_names *module);
/* Whether this item, or any item, can select functions of the module. */
bool pms_selector_covers(const struct pms_selector *selector,
			 const struct pms_module_names *module);
bool pms_matcher_covers(const struct pms_matcher *matcher, const struct pms_module_names *module);
/* Whether the static functions of a module that it covers are worth a download. */
bool pms_matcher_wants_symbols(const struct pms_matcher *matcher,
			       const struct pms_module_names *module);

/* Remembers the names that a table imports. False when memory runs out. */
bool pms_matcher_add_imports(struct pms_matcher *matcher, const struct pms_symbol_table *table);
bool pms_matcher_is_import(const struct pms_matcher *matcher, const char *name);
