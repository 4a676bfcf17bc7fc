/* The call tree of one section of a rollup. A branch is one call path, and the branches of a callee
 * add up exactly to its line. */
#pragma once

#include "model/rollup.h"

/* A cost of one or more branches, scaled as in their lines. */
struct cost {
	double value, noise;
	bool measured, is_estimate, is_open;
};

struct branch {
	struct link hh;
	const struct callee *callee;
	size_t node_id;
	const struct line *line; /* NULL for an unhooked frame, and one that was never called */
	const char *label;
	char *short_label; /* for people. It belongs to the line, if there is one */
	struct branch *parent;
	struct branch *next_of_line; /* the next path of the same callee */
	struct figures figures;
	double time_share;	/* its part of its line's self time, that of open calls aside */
	struct cost *inclusive; /* by event: self over the subtree */
	uint64_t all_calls;	/* in the subtree */
	double weight; /* what it is ordered by: inclusive time, or else calls in the subtree */
	size_t depth, index, size; /* its subtree is `size` entries of `branches` from `index` */
	size_t rank;		   /* by weight, in the whole tree; greater than its parent's */
	size_t next_index;
};

struct tree {
	struct branch *list;
	struct list_index index;  /* by the id of the node */
	struct cost *costs;	  /* what every `inclusive` is a part of */
	struct branch **branches; /* depth first, the costliest first */
	size_t count;
};

struct tree tree_make(const struct rollup *rollup, const struct section *section);
void tree_free(struct tree *tree);

void cost_add(struct cost *to, struct cost from);
/* All zeros when not measured. Time includes open calls. */
struct cost branch_self(const struct rollup *rollup, const struct branch *branch, int event);
/* The labels from the root to the branch, in an allocated array. */
const char **branch_labels(const struct branch *branch);
/* The same as printable text, with semicolons between the labels and none in them. Allocated. */
char *branch_path(const struct branch *branch);
/* Whether `name` is the branch's name, label or symbol, or the name that it is a clone of. */
bool branch_is_named(const struct branch *branch, const char *name);
