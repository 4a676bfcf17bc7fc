/* Resolves one item that needs debug information, in one file. */
#pragma once

#include <stdio.h>

#include "inspect/files.h"

struct resolving {
	const struct pms_selectors *list; /* for its exclusions */
	const struct pms_selector *item;
	struct program_file *file;
	bool for_any_module; /* the items are for this file alone, so need not name it */
	FILE *out;	     /* gets the items that replace it, each followed by a comma */
	char *problem;	     /* with ITEM_FAILED: the cause and the next step, allocated */
};

enum item_result {
	ITEM_ABSENT,	  /* the file has no such function */
	ITEM_UNAVAILABLE, /* it has no debug information, so its functions' types are not known */
	ITEM_FAILED,
	ITEM_RESOLVED,
};

enum item_result item_resolve(struct resolving *resolving);
/*
 * Looks for the typedef of a type: item, and remembers it for files that do not describe it.
 * Returns whether it is known.
 */
bool item_learn_type(const struct pms_selector *item, struct program_file *file);
