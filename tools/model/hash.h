/* uthash tables of structures that begin with their handle `hh`, directly followed by their key. */
#pragma once

#include <uthash.h>

#include "rt/base.h"

/* Finds the element with the key of `model`, whose last field is `last`, or adds a copy of `model`.
 * The key must have no padding. Tables keep the order of insertion. */
#define TABLE_GET(table, model, last)                                                              \
	((__typeof__(table))table_get(&(table), &(model), sizeof(model), KEY_SIZE(model, last)))
/* NULL when there is none. */
#define TABLE_FIND(table, model, last)                                                             \
	((__typeof__(table))table_find(table, &(model), KEY_SIZE(model, last)))
#define KEY_SIZE(model, last)                                                                      \
	(offsetof(__typeof__(model), last) + sizeof(uint64_t) - sizeof(UT_hash_handle))

#define TABLE_EACH(table, element)                                                                 \
	for (__typeof__(*(table)) *element = (table); element; element = element->hh.next)

/* Frees a table and its elements, doing `also` for each `element` first. */
#define FREE_TABLE(table, also)                                                                    \
	do {                                                                                       \
		__typeof__(table) element = (table), following;                                    \
                                                                                                   \
		HASH_CLEAR(hh, table);                                                             \
		for (; element; element = following) {                                             \
			following = element->hh.next;                                              \
			also;                                                                      \
			free(element);                                                             \
		}                                                                                  \
	} while (0)

void *table_get(void *table_address, const void *model, size_t size, size_t key_size);
void *table_find(const void *table, const void *model, size_t key_size);
