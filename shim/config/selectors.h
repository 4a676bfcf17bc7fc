/* PMSHIM_SYMBOLS: a list of [!]PATTERN[@MODULE][/OPTION]... */
#pragma once

#include "config/options.h"
#include "config/parse.h"

#define PMS_SELECTOR_MAX 2048		    /* bytes in an item */
#define PMS_SELECTOR_FILE_MAX (8 * PMS_MIB) /* bytes in an @FILE */
#define PMS_SELECTOR_FILES_MAX 64
#define PMS_PRESET_PREFIX "preset:"
#define PMS_FALLBACK_NOTE                                                                          \
	"with no debug information to hand, functions are chosen by their names alone, so some may be missing or share a row; install the debug symbols, and use 'pmshim run'"

enum pms_pattern_kind { PMS_PATTERN_NAME, PMS_PATTERN_GLOB, PMS_PATTERN_ADDRESS, PMS_PATTERN_TYPE };

/* One item of the list. */
struct pms_selector {
	struct pms_selector *next;
	unsigned position;
	const char *text;    /* the item as it was typed */
	const char *pattern; /* backslashes are removed from a name, and kept in a glob */
	const char *module;  /* a glob, or NULL */
	const char *preset;  /* the item that brought it in, such as preset:redis, or NULL */
	enum pms_pattern_kind kind;
	uint64_t address;  /* of an address, or of the one function that NAME@0x1a40 means */
	bool takes_symbol; /* an address that is written MODULE+0x1a40, and named by its symbol */
	bool excludes, has_options, has_callee;
	/* It has type:, else:, or options that name fields, which only the tool can resolve. */
	bool needs_tool;
	bool is_fallback;	     /* else:ITEM, used where the item before cannot be resolved */
	struct pms_selector *origin; /* in a list for one module: the item that it stands for */
	struct pms_options options;
	/* Set by the planner: a function matches; and a glob turns out to be a function's name. */
	bool matched, is_literal;
};

struct pms_selectors {
	struct pms_selector *first, *last;
	unsigned count, files;
	/* An item other than an exclusion was given, even a bad one, so the default is not used. */
	bool names_functions;
};

/* The length of the PATTERN that an item begins with. Its brackets may hold commas. */
size_t pms_selector_pattern_length(const char *item);

/* Adds a copy of the item to the list, and returns it; NULL when memory runs out. */
struct pms_selector *pms_selectors_append(struct pms_selectors *list,
					  const struct pms_selector *model, struct pms_pool *pool);

/* Whether the item has matched. For the first item of a preset: whether any of the preset has. */
bool pms_selector_has_matched(const struct pms_selector *selector);
/* Whether some item may load from the program's memory, and whether some item has callee=. */
bool pms_selectors_read_memory(const struct pms_selectors *list);
bool pms_selectors_have_callees(const struct pms_selectors *list);
void pms_selectors_parse(struct pms_selectors *list, const char *text, struct pms_parser *parser);
