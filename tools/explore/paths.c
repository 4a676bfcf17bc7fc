#include "explore/paths.h"

#include <stdlib.h>

#include "model/sampling.h"

#define RARE_CALLERS "(rare callers)"

static struct path *path_for(struct paths *paths, const void *thread, struct path *parent,
			     struct code_function *function)
{
	struct path model = {.thread = thread, .parent = parent, .function = function};

	return TABLE_GET(paths->table, model, function);
}

/* Sets each path's weight to the samples in and below it. */
static void weigh(struct paths *paths)
{
	struct path *last = NULL;

	TABLE_EACH(paths->table, path) {
		path->weight = path->self;
		last = path;
	}
	for (; last; last = last->hh.prev)
		if (last->parent)
			last->parent->weight += last->weight;
}

/* Keeps the samples of a rare path under the mark, with the function that they were in. */
static void move_self(struct paths *paths, const struct path *rare, struct code_function *mark)
{
	const struct path *host = rare;
	struct path *path = rare->successor;

	while (host->parent && host->function->kind == FUNCTION_INLINED)
		host = host->parent;
	if (host->weight < paths->threshold && (!path || path->function != mark))
		path = path_for(paths, rare->thread, path, mark);
	if (host->weight < paths->threshold)
		path = path_for(paths, rare->thread, path, host->function);
	if (host != rare)
		path = path_for(paths, rare->thread, path, rare->function);
	path->self += rare->self;
}

/* Rebuilds the table without the paths that weigh less than the threshold. Their totals move to
 * their functions' paths of length one. */
static void fold_rare_paths(struct paths *paths)
{
	struct code_function *mark = code_mark(paths->code, RARE_CALLERS);
	struct path *old = paths->table;

	weigh(paths);
	paths->table = NULL;
	TABLE_EACH(old, path) {
		path->successor = path->parent ? path->parent->successor : NULL;
		if (path->weight >= paths->threshold) {
			path->successor =
				path_for(paths, path->thread, path->successor, path->function);
			path->successor->self += path->self;
			path->successor->total += path->total;
			continue;
		}
		if (path->self)
			move_self(paths, path, mark);
		if (path->total)
			path_for(paths, path->thread, NULL, path->function)->total += path->total;
	}
	FREE_TABLE(old, (void)0);
}

static void shrink(struct paths *paths)
{
	size_t wanted = paths->limit * 3 / 4;

	paths->threshold = PMS_MAX(paths->threshold / 2, 2);
	fold_rare_paths(paths);
	while (HASH_COUNT(paths->table) > wanted && paths->threshold < paths->sample_count / 100) {
		paths->threshold *= 2;
		fold_rare_paths(paths);
	}
	paths->limit = PMS_MAX(paths->limit, HASH_COUNT(paths->table) * 4 / 3);
}

void paths_add(struct paths *paths, const void *thread, const struct call_stack *stack)
{
	uint64_t serial = ++paths->sample_count;
	struct path *path = NULL;

	if (!stack->is_complete)
		path = path_for(paths, thread, NULL, code_mark(paths->code, UNKNOWN_CALLERS));
	for (size_t i = stack->count; i--;) {
		struct code_function *function = stack->functions[i];

		/* Nothing tells one unnamed function of a module from the next. */
		if (function->kind == FUNCTION_UNNAMED && path && path->function == function)
			continue;
		path = path_for(paths, thread, path, function);
		path->total += function->last_sample != serial;
		function->last_sample = serial;
	}
	if (path)
		path->self++;
	if (HASH_COUNT(paths->table) > paths->limit)
		shrink(paths);
}

void paths_free(struct paths *paths)
{
	FREE_TABLE(paths->table, (void)0);
}
