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
		struct branch model = {.node = node}, *branch = TABLE_GET(tree->table, model, node);

		is_new = !branch->callee;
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

/* For one line: the sums of its branches, and its own, which they must add up to. */
struct balance {
	UT_hash_handle hh;
	const struct line *line;

	struct figures theirs, its;
};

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

/* Subtracts the probes' cost from each branch, stopping at zero. The callee's other branches are
 * then reduced in proportion, so that they still add up to its line. */
static void correct(const struct rollup *rollup, struct tree *tree)
{
	struct balance *balances = NULL;

	TABLE_EACH(tree->table, branch) {
		struct balance model = {.line = branch->line}, *balance;

		if (!branch->line)
			continue;
		figures_correct(&branch->figures);
		balance = TABLE_GET(balances, model, line);
		if (!figures_are_used(&balance->its))
			figures_add(&balance->its, &branch->line->figures);
		figures_add(&balance->theirs, &branch->figures);
	}
	TABLE_EACH(tree->table, branch) {
		struct balance model = {.line = branch->line};
		struct balance *balance = TABLE_FIND(balances, model, line);

		for (size_t i = 0; balance && i < branch->figures.sum_count; i++)
			if ((int)i != rollup->samples)
				share_out_sums(&branch->figures.sums[i], &balance->theirs.sums[i],
					       &balance->its.sums[i]);
	}
	FREE_TABLE(balances, (figures_free(&element->theirs), figures_free(&element->its)));
}

/* The branch's self time, in proportion to its line's other branches. */
static double time_weight(const struct rollup *rollup, const struct branch *branch, bool by_draws)
{
	uint64_t timed = figures_sums(&branch->figures, rollup->time).self;

	return by_draws ? estimate_part(&rare_of(&branch->figures)->draws, timed,
					&rare_of(&branch->line->figures)->draws)
			: (double)timed;
}

/* Divides each line's estimate among its branches: by their draws, or else by their sums. */
static void share_time(const struct rollup *rollup, struct tree *tree)
{
	struct weights {
		UT_hash_handle hh;
		const struct line *line;

		double of_draws, of_sums;
	} *all = NULL;

	TABLE_EACH(tree->table, branch) {
		struct weights model = {.line = branch->line}, *sum = TABLE_GET(all, model, line);

		sum->of_sums += time_weight(rollup, branch, false);
		if (branch->line && rare_of(&branch->line->figures)->draws.is_given &&
		    branch->line->timing.is_estimate)
			sum->of_draws += time_weight(rollup, branch, true);
	}
	TABLE_EACH(tree->table, branch) {
		struct weights model = {.line = branch->line}, *sum = TABLE_GET(all, model, line);

		if (branch->line && sum->of_draws > 0)
			branch->time_share = time_weight(rollup, branch, true) / sum->of_draws;
		else if (sum->of_sums > 0)
			branch->time_share = time_weight(rollup, branch, false) / sum->of_sums;
	}
	FREE_TABLE(all, (void)0);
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

static int children_first(const struct branch *a, const struct branch *b)
{
	return ASCENDING(b->node->id, a->node->id);
}

static int costliest_first(const struct branch *a, const struct branch *b)
{
	int order = ASCENDING(b->weight, a->weight);

	return order ? order : children_first(b, a);
}

static void lay_out(struct tree *tree)
{
	size_t next_root = 0;

	HASH_SORT(tree->table, costliest_first);
	tree->branches = checked(calloc(HASH_COUNT(tree->table) + 1, sizeof(void *)));
	TABLE_EACH(tree->table, branch) {
		size_t *next = branch->parent ? &branch->parent->next_index : &next_root;

		branch->rank = tree->count++;
		branch->depth = branch->parent ? branch->parent->depth + 1 : 0;
		branch->index = *next;
		branch->next_index = *next + 1;
		*next += branch->size;
		tree->branches[branch->index] = branch;
	}
}

/* A hooked function has the label of its line. */
static void shorten_labels(struct tree *tree)
{
	struct short_name *names = checked(calloc(tree->count + 1, sizeof(*names)));
	size_t count = 0;

	TABLE_EACH(tree->table, branch) {
		if (branch->line)
			branch->short_label = format_text("%s", branch->line->label);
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
	if (!rollup->query.raw)
		correct(rollup, &tree);
	share_time(rollup, &tree);
	TABLE_EACH(tree.table, branch)
		branch->inclusive = checked(
			calloc(rollup->profile->event_count + 1, sizeof(*branch->inclusive)));
	HASH_SORT(tree.table, children_first);
	TABLE_EACH(tree.table, branch)
		weigh(rollup, branch);
	lay_out(&tree);
	shorten_labels(&tree);
	return tree;
}

void tree_free(struct tree *tree)
{
	FREE_TABLE(tree->table, (figures_free(&element->figures), free(element->inclusive),
				 free(element->short_label)));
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
