/*
 * Lists whose elements are found by a number. They are for what there may be millions of, where
 * uthash's 56 bytes for each would be too much. An element begins with a `struct link hh`, so that
 * TABLE_EACH() walks the list, in the order of insertion.
 */
#pragma once

#include "model/hash.h"

struct link {
	void *next;
};

/* Initialise it with zeros. It is smallest when the numbers lie close together. */
struct list_index {
	struct index_page *pages, *latest_page;
	struct link *last;
	struct list_block *block; /* the latest of those that hold the elements */
};

/* Finds the element with that number, or appends one that is all zeros. */
#define LIST_GET(list, index, number)                                                              \
	((__typeof__(list))list_get(&(list), &(index), number, sizeof(*(list))))
/* Frees a list and its index, doing `also` for each `element` first. */
#define FREE_LIST(list, index, also)                                                               \
	do {                                                                                       \
		TABLE_EACH(list, element)                                                          \
			also;                                                                      \
		(list) = NULL;                                                                     \
		list_free(&(index));                                                               \
	} while (0)

void *list_get(void *list_address, struct list_index *index, uint64_t number, size_t size);
/* NULL when there is none. */
void *list_find(const struct list_index *index, uint64_t number);
/* Appends an element that is all zeros, and that no number finds. */
void *list_append(void *list_address, struct list_index *index, size_t size);
void list_free(struct list_index *index);
