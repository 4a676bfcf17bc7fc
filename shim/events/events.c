#include "events/events.h"

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "events/bundle.h"
#include "events/formula.h"
#include "events/pfm.h"
#include "events/spelling.h"
#include "rt/environment.h"
#include "rt/text.h"

#define BIT(index) (1ULL << (index))

struct builder {
	struct pms_event_list *list;
	struct pms_parser *parser;
	char **environment;
	struct pms_pmus pmus;
	struct pms_bundle_path path;
	uint64_t from_variable; /* the events of PMSHIM_EVENTS */
};

static const char events_variable[] = "PMSHIM_EVENTS";

static void reject(const struct builder *builder, const char *origin, const char *subject,
		   const char *problem)
{
	pms_parse_complain(builder->parser, "%.*s: '%.*s': %s", 300, origin, 200, subject, problem);
}

static bool same_event(const struct pms_event *a, const struct pms_event *b)
{
	if (a->problem || b->problem)
		return a->problem == b->problem && pms_equal_nocase(a->spelling, b->spelling);
	return a->code.type == b->code.type && a->code.config == b->code.config &&
	       a->code.config1 == b->code.config1 && a->code.config2 == b->code.config2 &&
	       a->code.user == b->code.user && a->code.kernel == b->code.kernel;
}

static const struct pms_event *find_event(const struct pms_event_list *list, const char *name)
{
	for (unsigned i = 0; i < list->count; i++)
		if (pms_equal_nocase(list->events[i].name, name))
			return &list->events[i];
	return NULL;
}

/* Returns the event's bit, or 0 after a complaint. */
static uint64_t add_event(struct builder *builder, const struct pms_event *event)
{
	struct pms_event_list *list = builder->list;
	const struct pms_event *known = find_event(list, event->name);
	const char *origin = event->origin ? event->origin : "PMSHIM_BUNDLE";

	if (known && same_event(known, event))
		return BIT(known - list->events);
	if (known || pms_equal_nocase(event->name, "time")) {
		reject(builder, origin, event->name,
		       "another event has that name already; give one of them another");
	} else if (list->count == PMS_CHOSEN_MAX) {
		pms_parse_complain(builder->parser,
				   "%.*s: '%s': at most %d events can be chosen; ask for fewer",
				   300, origin, event->name, PMS_CHOSEN_MAX);
	} else {
		list->events[list->count] = *event;
		return BIT(list->count++);
	}
	return 0;
}

static void add_set(struct pms_event_list *list, uint64_t set)
{
	for (unsigned i = 0; i < list->set_count; i++)
		if (list->sets[i] == set)
			return;
	if (set && list->set_count < PMS_CHOSEN_MAX)
		list->sets[list->set_count++] = set;
}

/* PMSHIM_EVENTS */

static uint64_t add_variable_event(struct builder *builder, const char *text)
{
	struct pms_event event;
	uint64_t bit;

	if (!*text || pms_equal_nocase(text, "time") || pms_equal_nocase(text, "duration_time"))
		return 0;
	pms_spelling_encode(&event, text, &builder->pmus);
	if (strlen(text) >= (event.is_named ? PMS_SPELLING_MAX : PMS_EVENT_NAME_MAX)) {
		reject(builder, events_variable, text,
		       "the name is too long; use name=, or the raw code, as in r01c2");
		return 0;
	}
	event.origin = events_variable;
	bit = add_event(builder, &event);
	builder->from_variable |= bit;
	return bit;
}

static char *cut_event(char **rest, const char *ends)
{
	char *text = *rest, *end = text + pms_spelling_length(text, ends);

	*rest = *end ? end + 1 : NULL;
	*end = '\0';
	return pms_trim(text);
}

/* Parses {EVENT,...}:MODIFIERS, starting after the opening brace. Returns the rest of the list. */
static char *add_group(struct builder *builder, char *members)
{
	char *rest = members + pms_spelling_length(members, "{}");
	const char *modifiers;
	unsigned count = 0;
	uint64_t set = 0;

	if (*rest != '}') {
		reject(builder, events_variable, members - 1,
		       "a group is not closed, or lies in another; write {cycles,instructions}");
		return NULL;
	}
	*rest++ = '\0';
	modifiers = cut_event(&rest, ",\n");
	if (*modifiers && *modifiers != ':') {
		reject(builder, events_variable, modifiers,
		       "it follows a group; put a comma before it");
		return rest;
	}
	while (members) {
		const char *text = cut_event(&members, ",\n");

		if (*text && ++count == PMS_COUNTERS_MAX + 1)
			reject(builder, events_variable, text,
			       "a group is read at once, and so holds at most 12 events; split it");
		if (*text && *modifiers)
			text = pms_parse_format(builder->parser, "%s%s", text,
						modifiers + (text[strlen(text) - 1] == '/'));
		if (count <= PMS_COUNTERS_MAX)
			set |= add_variable_event(builder, text);
	}
	add_set(builder->list, set);
	return rest;
}

static void add_variable_events(struct builder *builder, const char *text)
{
	for (char *rest = pms_pool_copy(builder->parser->pool, text); rest;) {
		while (pms_is_space(*rest))
			rest++;
		if (*rest == '{')
			rest = add_group(builder, rest + 1);
		else
			add_variable_event(builder, cut_event(&rest, ",\n"));
	}
}

/* PMSHIM_BUNDLE */

/* One bundle, while its entries for this CPU are being added. */
struct choice {
	struct pms_bundle bundle;
	uint32_t family; /* the bit of this CPU's family */
	/*
	 * On a hybrid CPU, the PMU of the one kind of core that the raw codes are for. Otherwise
	 * NULL.
	 */
	const struct pms_pmu *only_on;
	uint64_t set;
};

static void choose_family(struct builder *builder, struct choice *choice)
{
	const struct pms_bundle_entry *entry = choice->bundle.entries;
	struct pms_event event;

	while (entry && entry->families == PMS_EVERY_FAMILY)
		entry = entry->next;
	choice->family = entry ? 1U << pms_family_here(builder->environment) : 1;
	for (; entry && pms_pmus_main_core(&builder->pmus); entry = entry->next) {
		if (entry->is_metric || !(entry->families & choice->family) ||
		    entry->families >> PMS_FAMILY_GENERIC)
			continue;
		pms_spelling_encode(&event, entry->text, &builder->pmus);
		if (event.code.type == PERF_TYPE_RAW)
			choice->only_on = pms_pmus_main_core(&builder->pmus);
	}
}

/*
 * Counts the event on one kind of core only, because a ratio needs both its counts from the same
 * cores. A generic event is renamed: `cycles` becomes `cpu_core.cycles`.
 */
static void bind_to_core_pmu(struct builder *builder, struct pms_event *event,
			     const struct pms_pmu *pmu)
{
	if (event->code.type == PERF_TYPE_RAW) {
		event->code.type = pms_pmu_type(pmu);
	} else {
		event->code.config |= (uint64_t)pms_pmu_type(pmu) << 32;
		pms_format(event->name, sizeof(event->name), "%s",
			   pms_parse_format(builder->parser, "%s.%s", pmu->name, event->name));
	}
	event->code.any_core = false;
	event->pmu = pmu->name;
}

static void add_bundle_event(struct builder *builder, struct choice *choice,
			     const struct pms_bundle_entry *entry)
{
	struct pms_event event;

	pms_spelling_encode(&event, entry->text, &builder->pmus);
	if (!pms_equal_nocase(event.name, entry->name))
		pms_format(event.name, sizeof(event.name), "%s", entry->name);
	if (entry->file)
		event.origin = pms_parse_format(builder->parser, "%s:%u", entry->file, entry->line);
	if (choice->only_on && event.code.any_core)
		bind_to_core_pmu(builder, &event, choice->only_on);
	choice->set |= add_event(builder, &event);
}

struct scope {
	const struct pms_event_list *list;
	const struct choice *choice;
};

/* The bundle's event that a formula means by this name, or NULL. */
static const char *name_in_scope(const struct scope *scope, const char *text, size_t length)
{
	const struct pms_pmu *pmu = scope->choice->only_on;
	char name[PMS_EVENT_NAME_MAX];

	for (int prefixed = !!pmu; prefixed >= 0; prefixed--) {
		const struct pms_event *event;

		pms_format(name, sizeof(name), "%s%s%.*s", prefixed ? pmu->name : "",
			   prefixed ? "." : "", (int)length, text);
		event = find_event(scope->list, name);
		if (event && scope->choice->set & BIT(event - scope->list->events))
			return event->name;
	}
	return pms_equal_nocase(name, "time")	 ? "time"
	       : pms_equal_nocase(name, "items") ? "items"
						 : NULL;
}

static bool is_in_scope(void *scope, const char *name, size_t length)
{
	return name_in_scope(scope, name, length);
}

/* Rewrites a formula with its events' final names. NULL if one of the events was rejected. */
static const char *final_formula(const struct builder *builder, const struct choice *choice,
				 const char *text)
{
	struct scope scope = {builder->list, choice};
	char buffer[4096];
	struct pms_text final = PMS_TEXT(buffer);
	struct pms_formula formula;

	if (pms_formula_parse(&formula, text, is_in_scope, &scope))
		return NULL;
	for (const struct pms_term *term = formula.terms; term < formula.terms + formula.count;
	     term++) {
		if (term->kind == PMS_TERM_NAME) {
			pms_text_add(&final, "%.*s%s", (int)(term->text - text), text,
				     name_in_scope(&scope, term->text, term->length));
			text = term->text + term->length;
		}
	}
	pms_text_add(&final, "%s", text);
	return final.cut ? NULL : pms_pool_copy(builder->parser->pool, buffer);
}

static void add_metric(struct builder *builder, const struct choice *choice,
		       const struct pms_bundle_entry *entry)
{
	const char *formula = final_formula(builder, choice, entry->text);
	struct pms_metric **link = &builder->list->metrics;

	for (; formula && *link; link = &(*link)->next)
		if (strcmp((*link)->name, entry->name) == 0 &&
		    strcmp((*link)->formula, formula) == 0)
			return;
	if (formula && (*link = PMS_POOL_NEW(builder->parser->pool, struct pms_metric, 1)))
		**link = (struct pms_metric){NULL,    choice->bundle.name, entry->name, entry->unit,
					     formula, entry->help};
}

static void note_unsupported_bundle(struct builder *builder, const struct choice *choice)
{
	struct pms_event_list *list = builder->list;
	const char *note = pms_parse_format(
		builder->parser,
		"%s: not counted: the bundle has no events for this CPU, whose family is %s; see 'pmshim list bundles'",
		choice->bundle.name, pms_families[__builtin_ctz(choice->family)].name);

	for (unsigned i = 0; i < list->note_count; i++)
		if (strcmp(list->notes[i], note) == 0)
			return;
	if (list->note_count < PMS_CHOSEN_MAX)
		list->notes[list->note_count++] = note;
}

static void add_entries(struct builder *builder, struct choice *choice)
{
	bool has_any = false;

	choose_family(builder, choice);
	for (int metrics = 0; metrics < 2; metrics++) {
		for (const struct pms_bundle_entry *entry = choice->bundle.entries; entry;
		     entry = entry->next) {
			if (entry->is_metric != metrics || !(entry->families & choice->family))
				continue;
			has_any = true;
			if (metrics)
				add_metric(builder, choice, entry);
			else
				add_bundle_event(builder, choice, entry);
		}
	}
	add_set(builder->list, choice->set);
	if (!has_any && !choice->bundle.count_only)
		note_unsupported_bundle(builder, choice);
}

/* Returns whether any bundle could be loaded. */
static bool add_bundles(struct builder *builder, const char *text)
{
	bool loaded = false;

	for (char *rest = pms_pool_copy(builder->parser->pool, text); rest;) {
		const char *name = pms_trim(pms_parse_cut(&rest, ",\n"));
		struct choice choice = {0};
		enum pms_bundle_result result =
			pms_bundle_load(&choice.bundle, name, &builder->path, builder->parser);

		if (result == PMS_BUNDLE_MISSING && *name)
			reject(builder, "PMSHIM_BUNDLE", name,
			       "there is no such bundle; see 'pmshim list bundles'");
		if (result != PMS_BUNDLE_LOADED)
			continue;
		loaded = true;
		builder->list->timed |= !choice.bundle.count_only;
		add_entries(builder, &choice);
	}
	return loaded;
}

/* Steps that apply to the finished list */

static uint64_t with_role(const struct pms_event_list *list, enum pms_event_role role)
{
	uint64_t events = 0;

	for (unsigned i = 0; i < list->count; i++)
		if (!list->events[i].problem && list->events[i].code.role == role)
			events |= BIT(i);
	return events;
}

/* Returns the bit of the slots event in PMSHIM_EVENTS, adding one if there is none. */
static uint64_t slots_for(struct builder *builder, const struct pms_event *share)
{
	uint64_t bit = with_role(builder->list, PMS_EVENT_SLOTS) & builder->from_variable;
	struct pms_event slots = *share;

	if (bit)
		return bit & -bit;
	pms_format(slots.name, sizeof(slots.name), "%s",
		   find_event(builder->list, "slots") ? "topdown-slots" : "slots");
	slots.code.config = pms_arch_slots_config();
	slots.code.role = PMS_EVENT_SLOTS;
	slots.code.share_byte = 0;
	bit = add_event(builder, &slots);
	builder->from_variable |= bit;
	return bit;
}

/* The kernel opens a top-down share only in a group that the slots event leads. */
static void give_shares_their_slots(struct builder *builder)
{
	struct pms_event_list *list = builder->list;
	uint64_t shares = with_role(list, PMS_EVENT_SHARE), ungrouped = shares;

	for (unsigned i = 0; i < list->set_count; i++)
		ungrouped &= ~list->sets[i];
	add_set(list, ungrouped);
	for (uint64_t *set = list->sets; set < list->sets + list->set_count; set++)
		if (*set & shares && !(*set & with_role(list, PMS_EVENT_SLOTS)))
			*set |= slots_for(builder, &list->events[__builtin_ctzll(*set & shares)]);
}

static void encode_with_libpfm(struct builder *builder)
{
	struct pms_event_list *list = builder->list;
	uint64_t wanted = 0;

	for (unsigned i = 0; i < list->count; i++)
		wanted |= list->events[i].problem == pms_pfm_wanted ? BIT(i) : 0;
	pms_pfm_encode(list, builder->environment);
	for (unsigned i = 0; i < list->count; i++) {
		struct pms_event *event = &list->events[i];

		if (wanted & BIT(i) && !event->problem)
			pms_spelling_classify(event, &builder->pmus);
		event->is_mistake = event->origin && event->problem &&
				    (wanted & BIT(i) ? event->problem == pms_pfm_unknown
						     : event->problem != pms_spelling_no_pmu);
		if (event->is_mistake)
			reject(builder, event->origin,
			       event->origin == events_variable ? event->name : event->spelling,
			       event->problem);
	}
}

static void list_core_types(struct pms_event_list *list, const struct pms_pmus *pmus)
{
	for (const struct pms_pmu *pmu = pmus->first; pmu && pmus->core_count > 1; pmu = pmu->next)
		if (pmu->is_core && list->core_kinds < PMS_CORE_KINDS_MAX)
			list->core_types[list->core_kinds++] = pms_pmu_type(pmu);
}

static bool has_items(const char *text)
{
	while (text && (*text == ',' || pms_is_space(*text)))
		text++;
	return text && *text;
}

void pms_events_parse(struct pms_event_list *list, const char *bundle_names, const char *events,
		      char **environment, struct pms_parser *parser)
{
	struct builder builder = {.list = list,
				  .parser = parser,
				  .environment = environment,
				  .pmus.pool = parser->pool};

	*list = (struct pms_event_list){0};
	pms_bundle_path_parse(&builder.path,
			      pms_environment_value(environment, "PMSHIM_BUNDLE_PATH"), parser);
	list->chosen = bundle_names && add_bundles(&builder, bundle_names);
	if (has_items(events)) {
		list->chosen = list->timed = true;
		add_variable_events(&builder, events);
	}
	if (!list->chosen) {
		builder.path.count = 0;
		add_bundles(&builder, PMS_DEFAULT_BUNDLE);
	}
	encode_with_libpfm(&builder);
	give_shares_their_slots(&builder);
	list_core_types(list, &builder.pmus);
}
