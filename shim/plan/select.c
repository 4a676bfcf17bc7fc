#include "plan/select.h"

#include "elf/names.h"
#include "rt/sort.h"

/* The items that match one symbol. The matches of a function's aliases are merged afterwards. */
struct match {
	uint64_t address;
	struct pms_symbol symbol; /* a copy, since the symbols are sorted later */
	struct pms_selector *asked_by, *options_from;
	const struct pms_selector *excludes;
	bool wanted;
};

/* A pass over a module's symbols. */
struct search {
	struct pms_match_listener listener;
	const struct pms_matcher *matcher;
	struct match *match;
	/*
	 * By each item's position: its best and worst fits so far, and the worst that counts. An
	 * item chooses only the functions that it fits best.
	 */
	struct fits {
		uint8_t best, worst, floor;
	} * fits;
};

static bool is_glob(const struct pms_selector *item)
{
	return item->kind == PMS_PATTERN_GLOB && !item->is_literal;
}

/* A name takes precedence over a glob, and an earlier item over a later one. NULL comes last. */
static bool outranks(const struct pms_selector *a, const struct pms_selector *b)
{
	if (!a || !b)
		return a;
	if (is_glob(a) != is_glob(b))
		return is_glob(b);
	return a->position < b->position;
}

/* A function takes its options from the last matching item that has any. */
static void take_options(struct match *match, struct pms_selector *selector)
{
	if (selector && selector->has_options &&
	    (!match->options_from || selector->position > match->options_from->position))
		match->options_from = selector;
}

static void record_match(struct match *match, struct pms_selector *selector)
{
	selector->matched = true;
	if (selector->excludes) {
		if (outranks(selector, match->excludes))
			match->excludes = selector;
		return;
	}
	match->wanted = true;
	if (outranks(selector, match->asked_by))
		match->asked_by = selector;
	take_options(match, selector);
}

static void hear(struct pms_match_listener *listener, struct pms_selector *item, enum pms_fit fit)
{
	struct search *search = (struct search *)listener;
	struct fits *fits = &search->fits[item->position];

	if (fit < fits->floor || (item->address && item->address != search->match->address))
		return;
	fits->best = PMS_MAX(fits->best, (uint8_t)fit);
	fits->worst = fits->worst ? PMS_MIN(fits->worst, (uint8_t)fit) : fit;
	item->is_literal |= fit > PMS_FIT_GLOB;
	record_match(search->match, item);
}

/* Returns whether some item took a function that it may fit worse than another. */
static bool raise_floors(struct search *search)
{
	bool raised = false;

	for (unsigned i = 0; i < search->matcher->list->count; i++) {
		search->fits[i].floor = search->fits[i].best;
		raised |= search->fits[i].worst != search->fits[i].best;
	}
	return raised;
}

/*
 * With no item that names functions, the default is all of the program's own; or, if it is
 * stripped, those that it imports.
 */
static bool wanted_by_default(const struct pms_matcher *matcher, const struct pms_object *object,
			      bool is_program, const struct pms_symbol *symbol)
{
	if (matcher->list->names_functions || symbol->type == STT_NOTYPE)
		return false;
	if (is_program)
		return !object->stripped && !pms_name_is_cold(symbol->name);
	return symbol->global && pms_matcher_is_import(matcher, symbol->name);
}

static void merge_alias(struct match *into, const struct match *alias)
{
	bool better = outranks(alias->asked_by, into->asked_by) ||
		      (alias->asked_by == into->asked_by && into->symbol.name &&
		       alias->symbol.name && pms_symbol_is_plainer(&alias->symbol, &into->symbol));

	if (alias->wanted && (!into->wanted || better)) {
		into->symbol = alias->symbol;
		into->asked_by = alias->asked_by;
		into->wanted = true;
	}
	take_options(into, alias->options_from);
	if (outranks(alias->excludes, into->excludes))
		into->excludes = alias->excludes;
}

/* MPI_Send,!PMPI_* keeps MPI_Send, though the two are one function. */
static bool is_excluded(const struct match *match)
{
	return match->excludes &&
	       (!is_glob(match->excludes) || !match->asked_by || is_glob(match->asked_by));
}

static void collect_targets(struct pms_targets *targets, struct match *matches, size_t count)
{
	for (size_t first = 0, next; first < count; first = next) {
		struct match *match = &matches[first];

		for (next = first + 1; next < count && matches[next].address == match->address;)
			merge_alias(match, &matches[next++]);
		if (!match->wanted || is_excluded(match))
			continue;
		targets->items[targets->count++] = (struct pms_target){
			.address = match->address,
			.symbol = match->symbol.name ? &match->symbol : NULL,
			.selector = match->asked_by,
			.options = match->options_from ? match->options_from->options
						       : (struct pms_options){.count_only = false},
		};
	}
}

/*
 * Fills an array, from search.match on, with what any item selects or excludes. Returns how many.
 */
static size_t match_module(struct search search, const struct pms_object *object, bool is_program)
{
	struct match *first = search.match;

	for (size_t i = 0; i < object->symbol_count; i++) {
		const struct pms_symbol *symbol = &object->symbols[i];

		*search.match = (struct match){
			.address = symbol->address,
			.symbol = *symbol,
			.wanted = wanted_by_default(search.matcher, object, is_program, symbol),
		};
		pms_matcher_match(search.matcher, symbol, &search.listener);
		search.match->wanted &= !search.match->excludes;
		search.match += search.match->wanted || search.match->excludes;
	}
	for (struct pms_selector *item = search.matcher->list->first; item; item = item->next) {
		if (item->kind == PMS_PATTERN_ADDRESS && search.listener.covers[item->position]) {
			*search.match = (struct match){.address = item->address};
			record_match(search.match++, item);
		}
	}
	return search.match - first;
}

bool pms_matcher_select(struct pms_matcher *matcher, struct pms_object *object,
			const struct pms_module_names *module, struct pms_targets *targets,
			struct pms_pool *scratch)
{
	const struct pms_selectors *list = matcher->list;
	bool *covers = PMS_POOL_NEW(scratch, bool, list->count);
	struct search search = {.listener = {hear, covers},
				.matcher = matcher,
				.fits = PMS_POOL_NEW(scratch, struct fits, list->count)};
	struct match *matches;
	size_t count;

	*targets = (struct pms_targets){0};
	if (!covers || !search.fits || !pms_object_list(object))
		return false;
	if (module->is_program && object->stripped && !list->names_functions &&
	    !pms_matcher_add_imports(matcher, &object->dynamic.table))
		return false;
	for (const struct pms_selector *item = list->first; item; item = item->next) {
		covers[item->position] = pms_selector_covers(item, module);
		search.fits[item->position].floor = item->is_literal ? PMS_FIT_LOOSE : PMS_FIT_GLOB;
	}

	search.match = matches =
		PMS_POOL_NEW(scratch, struct match, object->symbol_count + list->count);
	if (!matches)
		return false;
	count = match_module(search, object, module->is_program);
	if (raise_floors(&search))
		count = match_module(search, object, module->is_program);
	targets->items = PMS_POOL_NEW(scratch, struct pms_target, count);
	if (!targets->items || !pms_sort(matches, count, sizeof(*matches)))
		return false;
	collect_targets(targets, matches, count);
	if (targets->count && !pms_object_sort(object))
		return false;
	for (struct pms_target *target = targets->items; target < targets->items + targets->count;
	     target++)
		if (target->selector && target->selector->takes_symbol)
			target->symbol = pms_object_symbol_at(object, target->address);
	return true;
}

void pms_target_name(struct pms_text *out, const struct pms_target *target)
{
	const char *name = target->symbol ? target->symbol->name : NULL;

	if (!name)
		pms_text_add(out, "0x%lx", target->address);
	else if (target->selector && pms_name_is_mangled(target->selector->pattern))
		pms_text_put(out, name, pms_name_unversioned(name));
	else
		pms_name_display(out, name);
}
