/*
 * A set of strings, in which equal strings are one. A large report has millions, and looking them
 * up is much of the work of loading it. So this is an open table, which unlike uthash's chains
 * takes one cache miss for each.
 */
#pragma once

#include "rt/pool.h"

struct text {
	struct callee *callee; /* the first that has this name, or NULL */
	char bytes[];
};

/* Initialise it with zeros. */
struct texts {
	struct text_slot *slots;
	size_t count, slot_count;
	struct pms_pool pool;
};

/* Finds the string, or adds a copy. */
struct text *texts_get(struct texts *texts, const char *bytes);
void texts_free(struct texts *texts);

/* `bytes` must be those of a text. */
static inline const struct text *text_around(const char *bytes)
{
	return (const struct text *)(bytes - offsetof(struct text, bytes));
}
