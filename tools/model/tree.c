#include "model/tree.h"

#include <stdio.h>

#include "elf/names.h"
#include "model/shorten.h"
#include "tool.h"

static struct branch *branch_for(struct tree *tree, const struct section *section,
				 const struct node *node)
{
	struct branch *wanted = NULL, *below = NULL;

	for (bool is_new = true; node && is_new; node = node->parent) {
		struct branch *branch = LIST_GET(tree->list, tree->index, node->id);

		is_new = !branch->callee;
		tree->count += is_new;
		branch->node_id = node->id;
		branch->callee = node->callee;
		branch->line = section_line(section, node->callee);
		branch->label = branch->line ? branch->line->full_label : node->callee->name;
		if (below)
			below->parent = branch;
		else
			wanted = branch;
		below = branch;
	}
	return wanted;
}

static void share_out(uint64_t *part, uint64_t *parts, uint64_t *whole)
{
	uint64_t share = *parts > *whole ? (unsigned __int128)*part * *whole / *parts : *part;

	*parts -= PMS_MIN(*parts, *part);
	*whole -= PMS_MIN(*whole, share);
	*part = share;
}

static uint64_t in_callees(const struct sums *sums)
{
	return sums->total - PMS_MIN(sums->total, sums->self);
}

/* Without recursion, what total has beyond self is shared out, so that neither passes the other. */
static void share_out_sums(struct sums *part, struct sums *parts, struct sums *whole)
{
	uint64_t own = in_callees(part), theirs = in_callees(parts), its = in_callees(whole);

	share_out(&part->self, &parts->self, &whole->self);
	share_out(&part->idle_total, &parts->idle_total, &whole->idle_total);
	if (whole->outer < whole->measured) {
		share_out(&part->total, &parts->total, &whole->total);
		return;
	}
	/* If the branches have less of it than the line, the first that was measured takes the
	 * rest. */
	if (part->outer && its > theirs) {
		own += its - theirs;
		theirs = its;
	}
	share_out(&own, &theirs, &its);
	part->total = part->self + own;
	parts->total = parts->self + theirs;
	whole->total = whole->self + its;
}

/* Subtracts the probes' cost from each branch of one line, stopping at zero. The others are then
 * reduced in proportion, so that they still add up to the line. */
static void correct(const struct rollup *rollup, struct branch *first)
{
	const struct figures *line = &first->line->figures;

	for (struct branch *branch = first; branch; branch = branch->next_of_line)
		figures_correct(&branch->figures);
	for (size_t i = 0; i < line->sum_count; i++) {
		struct sums parts = {0}, whole = line->sums[i];

		if ((int)i == rollup->samples)
			continue;
		for (struct branch *branch = first; branch; branch = branch->next_of_line)
			sums_add(&parts, figures_sums(&branch->figures, (int)i));
		for (struct branch *branch = first; branch; branch = branch->next_of_line)
			if (i < branch->figures.sum_count)
				share_out_sums(&branch->figures.sums[i], &parts, &whole);
	}
}

/* The branch's self time, in proportion to its line's other branches. */
static double time_weight(const struct rollup *rollup, const struct branch *branch, bool by_draws)
{
	uint64_t timed = figures_sums(&branch->figures, rollup->time).self;

	return by_draws ? estimate_part(&rare_of(&branch->figures)->draws, timed,
					&rare_of(&branch->line->figures)->draws)
			: (double)timed;
}

/* Divides a line's estimate among its branches: by their draws, or else by their sums. */
static void share_time(const struct rollup *rollup, struct branch *first)
{
	bool has_draws =
		rare_of(&first->line->figures)->draws.is_given && first->line->timing.is_estimate;
	double of_draws = 0, of_sums = 0;

	for (struct branch *branch = first; branch; branch = branch->next_of_line) {
		of_sums += time_weight(rollup, branch, false);
		of_draws += has_draws ? time_weight(rollup, branch, true) : 0;
	}
	for (struct branch *branch = first; branch; branch = branch->next_of_line) {
		if (of_draws > 0)
			branch->time_share = time_weight(rollup, branch, true) / of_draws;
		else if (of_sums > 0)
			branch->time_share = time_weight(rollup, branch, false) / of_sums;
	}
}

static void fit_to_lines(const struct rollup *rollup, struct tree *tree)
{
	struct chain {
		struct link hh;
		struct branch *first, *last;
	} *chains = NULL;
	struct list_index index = {0};

	TABLE_EACH(tree->list, branch) {
		struct chain *chain;

		if (!branch->line)
			continue;
		chain = LIST_GET(chains, index, branch->callee->id);
		*(chain->last ? &chain->last->next_of_line : &chain->first) = branch;
		chain->last = branch;
	}
	TABLE_EACH(chains, chain) {
		if (!rollup->query.raw)
			correct(rollup, chain->first);
		share_time(rollup, chain->first);
	}
	list_free(&index);
}

struct cost branch_self(const struct rollup *rollup, const struct branch *branch, int event)
{
	const struct line *line = branch->line;
	struct sums sums = figures_sums(&branch->figures, event);
	struct cost cost = {0};

	if (line && sums.measured) {
		double scale = rollup_scale(rollup, &line->figures, event);
		double all_noise = (double)figures_sums(&line->figures, event).noise;

		cost.measured = true;
		cost.is_estimate = line_is_estimate(rollup, line, event);
		cost.value = event == rollup->time && cost.is_estimate
				     ? line->timing.self * branch->time_share
				     : (double)sums.self * scale;
		if (sums.noise)
			cost.noise =
				line_noise(rollup, line, event) * (double)sums.noise / all_noise;
	}
	if (event == rollup->time && rare_of(&branch->figures)->open_time.total) {
		cost.value += (double)rare_of(&branch->figures)->open_time.self;
		cost.measured = cost.is_open = true;
	}
	return cost;
}

void cost_add(struct cost *to, struct cost from)
{
	to->value += from.value;
	to->noise += from.noise;
	to->measured |= from.measured;
	to->is_estimate |= from.is_estimate;
	to->is_open |= from.is_open;
}

/* Computes the branch's inclusive costs and weight. Call it for the children first. */
static void weigh(const struct rollup *rollup, struct branch *branch)
{
	struct branch *parent = branch->parent;

	for (int event = 0; event < (int)rollup->profile->event_count; event++) {
		cost_add(&branch->inclusive[event], branch_self(rollup, branch, event));
		if (parent)
			cost_add(&parent->inclusive[event], branch->inclusive[event]);
	}
	branch->size++;
	add_count(&branch->all_calls, branch->figures.calls);
	branch->weight += rollup->lead >= 0 ? branch_self(rollup, branch, rollup->lead).value
					    : (double)branch->figures.calls;
	if (parent) {
		parent->size += branch->size;
		add_count(&parent->all_calls, branch->all_calls);
		parent->weight += branch->weight;
	}
}

/* What branches are sorted by. */
struct ranked_branch {
	double weight;
	size_t node_id;
	struct branch *branch;
};

/* Among equals a parent comes before its children, since its id is less. */
static int costliest_first(const void *first, const void *second)
{
	const struct ranked_branch *a = first, *b = second;
	int order = ASCENDING(b->weight, a->weight);

	return order ? order : ASCENDING(a->node_id, b->node_id);
}

static void sort_branches(const struct tree *tree, struct ranked_branch *sorted)
{
	struct ranked_branch *next = sorted;

	TABLE_EACH(tree->list, branch)
		*next++ = (struct ranked_branch){branch->weight, branch->node_id, branch};
	qsort(sorted, tree->count, sizeof(*sorted), costliest_first);
}

static void lay_out(const struct rollup *rollup, struct tree *tree)
{
	struct ranked_branch *sorted = checked(calloc(tree->count + 1, sizeof(*sorted)));
	size_t events = rollup->profile->event_count, next_root = 0;
	struct cost *costs = tree->costs =
		checked(calloc(tree->count * events + 1, sizeof(*costs)));

	TABLE_EACH(tree->list, branch) {
		branch->inclusive = costs;
		costs += events;
	}
	/* No branch has a weight yet, so going backwards takes the children first. */
	sort_branches(tree, sorted);
	for (size_t i = tree->count; i--;)
		weigh(rollup, sorted[i].branch);
	sort_branches(tree, sorted);
	tree->branches = checked(calloc(tree->count + 1, sizeof(void *)));
	for (size_t rank = 0; rank < tree->count; rank++) {
		struct branch *branch = sorted[rank].branch;
		size_t *next = branch->parent ? &branch->parent->next_index : &next_root;

		branch->rank = rank;
		branch->depth = branch->parent ? branch->parent->depth + 1 : 0;
		branch->index = *next;
		branch->next_index = *next + 1;
		*next += branch->size;
		tree->branches[branch->index] = branch;
	}
	free(sorted);
}

/* A hooked function has the label of its line. */
static void shorten_labels(struct tree *tree)
{
	struct short_name *names = checked(calloc(tree->count + 1, sizeof(*names)));
	size_t count = 0;

	TABLE_EACH(tree->list, branch) {
		if (branch->line)
			branch->short_label = branch->line->label;
		else
			names[count++] = (struct short_name){
				.full = branch->label,
				.length = strlen(branch->callee->function->name),
				.shortened = &branch->short_label};
	}
	shorten_names(names, count);
	free(names);
}

struct tree tree_make(const struct rollup *rollup, const struct section *section)
{
	struct tree tree = {0};

	for (size_t i = 0; i < section->thread_count; i++)
		TABLE_EACH(section->threads[i]->rows, row)
			if (figures_are_used(&row->figures))
				figures_add(&branch_for(&tree, section, row->node)->figures,
					    &row->figures);
	fit_to_lines(rollup, &tree);
	lay_out(rollup, &tree);
	shorten_labels(&tree);
	return tree;
}

void tree_free(struct tree *tree)
{
	FREE_LIST(tree->list, tree->index,
		  (figures_free(&element->figures),
		   free(element->line ? NULL : element->short_label)));
	free(tree->costs);
	free(tree->branches);
}

const char **branch_labels(const struct branch *branch)
{
	const char **labels = checked(calloc(branch->depth + 1, sizeof(char *)));

	for (; branch; branch = branch->parent)
		labels[branch->depth] = branch->label;
	return labels;
}

char *branch_path(const struct branch *branch)
{
	const char **labels = branch_labels(branch);
	char *path;
	size_t size;
	FILE *out = checked(open_memstream(&path, &size));

	for (size_t i = 0; i <= branch->depth; i++) {
		char *safe = printable(labels[i]);

		fputs(i ? ";" : "", out);
		for (const char *c = safe; *c; c++)
			fprintf(out, *c == ';' ? "\\x%02x" : "%c", *c);
		free(safe);
	}
	fclose(out);
	free(labels);
	return checked(path);
}

bool branch_is_named(const struct branch *branch, const char *name)
{
	const struct callee *callee = branch->callee;
	size_t length = strlen(name);

	return strcmp(branch->label, name) == 0 || strcmp(branch->short_label, name) == 0 ||
	       strcmp(callee->name, name) == 0 ||
	       (!callee->key && strcmp(callee->function->symbol, name) == 0) ||
	       (!callee->key && pms_name_stem(callee->name) == length &&
		strncmp(callee->name, name, length) == 0);
}
