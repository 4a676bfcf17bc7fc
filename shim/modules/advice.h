/* Finds why an item of PMSHIM_SYMBOLS matched no function. Needs the module lock. */
#pragma once

#include "modules/module.h"

#define PMS_ADVICE_MAX 512
#define PMS_ADVICE_ITEMS_MAX 16 /* that are searched for at once, which bounds the cost */
#define PMS_NEAREST 3
#define PMS_NEAREST_NAME_MAX 96

/* What is known of one item. Starts as all zeros but for `item`. */
struct pms_clues {
	const struct pms_selector *item;
	bool searched; /* it applies to some module that was loaded */
	bool stripped; /* and one that it was probably meant for has no symbol table */
	bool is_variable;
	const struct pms_module
		*elsewhere; /* has the function, but the item does not apply to it */
	struct pms_suggestion {
		unsigned distance;
		char name[PMS_NEAREST_NAME_MAX + 1];
	} * nearest; /* PMS_NEAREST of them, best first; or NULL, for no search */
};

/* Call this for each module that the item was matched against. */
void pms_advice_note_module(struct pms_clues *clues, const struct pms_module *module);
/* Reads the symbols again, so that a run in which everything matches never pays for this. */
void pms_advice_search(struct pms_clues **all, size_t count);
/* The cause and the next step. `buffer` holds PMS_ADVICE_MAX bytes. */
void pms_advice_word(const struct pms_clues *clues, char *buffer);
