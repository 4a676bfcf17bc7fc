#include "model/compare.h"

#include <math.h>

#include "elf/names.h"
#include "tool.h"

/* Whether the functions of one name need more to tell them apart, on either side. */
struct namesakes {
	UT_hash_handle hh;
	const char *name;

	struct pair first[SIDES];
	bool by_module, by_symbol;
};

static const char *text_of(struct comparison *comparison, char *text)
{
	const char *kept = profile_text(&comparison->texts, text);

	free(text);
	return kept;
}

/* The length of the name without a suffix such as .isra.0. Only known suffixes are cut, because a
 * key may have dots in it. */
static int without_clone_suffix(const char *name)
{
	static const char *const suffixes[] = {".isra.",	".constprop.", ".part.",
					       ".lto_priv.",	".llvm.",      ".__uniq.",
					       ".specialized.", ".localalias"};
	size_t length = strlen(name);

	for (size_t i = 0; i < PMS_COUNT(suffixes); i++) {
		const char *found = strstr(name, suffixes[i]);

		length = found ? PMS_MIN(length, (size_t)(found - name)) : length;
	}
	return (int)length;
}

static struct pair identify(struct comparison *comparison, int side, const struct callee *callee)
{
	const struct function *function = callee->function;
	const char *key = callee->key ? callee->key : "", *so = strstr(function->module, ".so");
	size_t module = so ? (size_t)(so - function->module) : strlen(function->module);
	struct pair pair = {.ordinal = function->ordinal, .module = function->module};

	/* The old and the new executable often have different names. */
	if (function->module == comparison->profiles[side]->longest->program)
		module = 0;
	pair.name = text_of(comparison,
			    format_text("%.*s%s%.*s%s", without_clone_suffix(function->name),
					function->name, callee->key ? ":" : "",
					without_clone_suffix(key), key,
					function->is_inlined ? " (inlined)" : ""));
	pair.module_stem = text_of(comparison, format_text("%.*s", (int)module, function->module));
	pair.symbol_stem =
		text_of(comparison, format_text("%.*s", (int)pms_name_stem(function->symbol),
						function->symbol));
	return pair;
}

static void find_namesakes(struct comparison *comparison, int side, struct namesakes **all)
{
	TABLE_EACH(comparison->profiles[side]->callees, callee) {
		struct pair pair = identify(comparison, side, callee), *first;
		struct namesakes model = {.name = pair.name}, *same;

		if (!callee->calls && !callee->was_measured)
			continue;
		same = TABLE_GET(*all, model, name);
		first = &same->first[side];
		if (!first->name)
			*first = pair;
		same->by_module |= first->module_stem != pair.module_stem;
		same->by_symbol |=
			first->symbol_stem != pair.symbol_stem || first->ordinal != pair.ordinal;
	}
}

static char *label_of(const struct pair *pair)
{
	char buffer[PMS_NAME_MAX], *label;
	struct pms_text full = PMS_TEXT(buffer);
	bool is_overload = pair->symbol_stem && pms_name_demangle(&full, pair->symbol_stem, true) &&
			   strstr(buffer, pair->name);

	label = format_text("%s", is_overload ? buffer : pair->name);
	if (pair->ordinal)
		append_text(&label, "#%lu", pair->ordinal + 1);
	if (pair->module_stem)
		append_text(&label, "@%s", pair->module);
	return label;
}

static struct pair *pair_for(struct comparison *comparison, int side, const struct callee *callee,
			     const struct namesakes *all)
{
	struct pair model = identify(comparison, side, callee), *pair;
	struct namesakes wanted = {.name = model.name};
	const struct namesakes *same = TABLE_FIND(all, wanted, name);

	if (!same->by_module)
		model.module_stem = NULL;
	if (!same->by_symbol) {
		model.symbol_stem = NULL;
		model.ordinal = 0;
	}
	pair = TABLE_GET(comparison->pairs, model, ordinal);
	if (!pair->label)
		pair->label = label_of(pair);
	pair->sides[side].was_hooked |= callee->function->was_hooked;
	pair->has_key = callee->key;
	pair->sides[side].lacks_items |= !callee->function->has_items;
	return pair;
}

/* Numbers the runs of one side. The reports of one 'pmshim run' are one run. With ranks, the nth
 * report of every rank belongs to run n. */
struct run {
	UT_hash_handle hh;
	const char *rank;
	const void *identity; /* NULL in the entry that counts a rank's runs */

	size_t number;
};

static size_t run_of(struct run **runs, const struct process *process)
{
	struct run model = {.rank = process ? process->rank : NULL}, *counter, *run;

	counter = TABLE_GET(*runs, model, identity);
	model.identity = !process	 ? (const void *)runs
			 : *process->run ? (const void *)process->run
					 : process;
	run = TABLE_GET(*runs, model, identity);
	if (!run->number)
		run->number = ++counter->number;
	return run->number - 1;
}

struct match {
	UT_hash_handle hh;
	const struct callee *callee;

	struct tally *tally;
};

static void add_side(struct comparison *comparison, int side, const struct namesakes *namesakes)
{
	struct match *matches = NULL;
	struct run *runs = NULL;

	TABLE_EACH(comparison->profiles[side]->threads, thread) {
		size_t run = run_of(&runs, thread->process);

		comparison->run_counts[side] = PMS_MAX(comparison->run_counts[side], run + 1);
		TABLE_EACH(thread->rows, row) {
			struct match model = {.callee = row->node->callee}, *match;
			struct figures figures = row->figures;

			/* A call that is still open has no cost yet. */
			if (!figures_have_counts(&figures))
				continue;
			match = TABLE_GET(matches, model, callee);
			if (!match->tally)
				match->tally = &pair_for(comparison, side, model.callee, namesakes)
							->sides[side];
			figures.detail = NULL;
			LENGTHEN(match->tally->runs, match->tally->run_count, run + 1);
			figures_add(&match->tally->runs[run], &figures);
			figures_add(&match->tally->all, &figures);
		}
	}
	FREE_TABLE(matches, (void)0);
	FREE_TABLE(runs, (void)0);
}

static void each_figures(struct pair *pair, void (*act)(struct figures *))
{
	for (struct tally *tally = pair->sides; tally < pair->sides + SIDES; tally++) {
		act(&tally->all);
		for (size_t i = 0; i < tally->run_count; i++)
			act(&tally->runs[i]);
	}
}

void comparison_make(struct comparison *comparison, const struct profile *old,
		     const struct profile *new, bool raw)
{
	struct namesakes *namesakes = NULL;

	*comparison = (struct comparison){.profiles = {old, new}, .is_raw = raw};
	for (int side = OLD; side < SIDES; side++)
		find_namesakes(comparison, side, &namesakes);
	for (int side = OLD; side < SIDES; side++)
		add_side(comparison, side, namesakes);
	FREE_TABLE(namesakes, (void)0);
	TABLE_EACH(comparison->pairs, pair)
		if (!raw)
			each_figures(pair, figures_correct);
}

void comparison_free(struct comparison *comparison)
{
	FREE_TABLE(comparison->pairs,
		   (each_figures(element, figures_free), free(element->label),
		    free(element->sides[OLD].runs), free(element->sides[NEW].runs)));
	profile_free(&comparison->texts);
}
