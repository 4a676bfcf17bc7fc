/*
 * Counts samples by thread and call path, in bounded memory. When there are too many paths, the
 * middles of the rarest are replaced by a mark. Each function's self and total stay exact.
 */
#pragma once

#include "explore/unwinder.h"

struct path {
	UT_hash_handle hh;
	const void *thread;
	struct path *parent; /* it is earlier in the table */
	struct code_function *function;

	/* `total` counts a sample only at the outermost call of a recursion. */
	uint64_t self, total;
	union {
		uint64_t weight;  /* for paths.c */
		const void *link; /* for the reader of the finished table */
	};
	struct path *successor; /* for paths.c */
};

struct paths {
	struct code *code;
	struct path *table;
	size_t limit; /* on the size of the table; it is raised if that cannot be met */
	uint64_t sample_count, threshold;
};

/* The stack must not be empty. */
void paths_add(struct paths *paths, const void *thread, const struct call_stack *stack);
void paths_free(struct paths *paths);
