#include "common/events.h"

#include <linux/perf_event.h>

#include "common/pfm.h"
#include "rt/text.h"

static const struct bundle {
	const char *name;
	const char *events; /* NULL: entries are only counted */
} bundles[] = {
	{PMS_DEFAULT_BUNDLE, "instructions,cycles"},
	{"calls", NULL},
};

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

/* The kernel's own names, which need no libpfm4. */
static const struct generic {
	const char *name;
	uint32_t type, config;
} generics[] = {
	{"cycles", HARDWARE(CPU_CYCLES)},
	{"cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", HARDWARE(INSTRUCTIONS)},
	{"cache-references", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", HARDWARE(CACHE_MISSES)},
	{"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
	{"cpu-clock", SOFTWARE(CPU_CLOCK)},
	{"task-clock", SOFTWARE(TASK_CLOCK)},
	{"page-faults", SOFTWARE(PAGE_FAULTS)},
	{"faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
	{"cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"migrations", SOFTWARE(CPU_MIGRATIONS)},
};

static bool parse_levels(struct pms_event_code *code, const char *letters)
{
	code->user = !letters;
	for (; letters && *letters; letters++) {
		char letter = pms_lower(*letters);

		if (letter != 'u' && letter != 'k' && letter != ':')
			return false;
		code->user |= letter == 'u';
		code->kernel |= letter == 'k';
	}
	return code->user || code->kernel;
}

static bool encode_generic(struct pms_event *event)
{
	char copy[PMS_EVENT_NAME_MAX], *levels = memcpy(copy, event->name, sizeof(copy));
	const char *name = pms_parse_cut(&levels, ":");

	for (const struct generic *g = generics; g < generics + PMS_COUNT(generics); g++) {
		event->code = (struct pms_event_code){.type = g->type, .config = g->config};
		if (pms_equal_nocase(name, g->name) && parse_levels(&event->code, levels)) {
			for (char *c = event->name; *c; c++)
				*c = pms_lower(*c);
			return true;
		}
	}
	return false;
}

static bool listed(const struct pms_event_list *list, const char *name)
{
	for (unsigned i = 0; i < list->count; i++)
		if (pms_equal_nocase(list->events[i].name, name))
			return true;
	return pms_equal_nocase(name, "time");
}

static void add_events(struct pms_event_list *list, const char *text, struct pms_parser *parser)
{
	for (char *rest = pms_pool_copy(parser->pool, text); rest;) {
		const char *name = pms_trim(pms_parse_cut(&rest, ",\n"));
		struct pms_event *event = &list->events[list->count];

		if (!*name || listed(list, name))
			continue;
		if (list->count == PMS_CHOSEN_MAX) {
			pms_parse_complain(parser,
					   "PMSHIM_EVENTS: '%.*s': at most %d events are read at "
					   "once; shorten the list",
					   200, name, PMS_CHOSEN_MAX);
		} else if (!pms_format(event->name, sizeof(event->name), "%s", name)) {
			pms_parse_complain(parser,
					   "PMSHIM_EVENTS: '%s...': the name is too long; use the "
					   "raw code, as in r01c2",
					   event->name);
		} else {
			event->problem = encode_generic(event) ? NULL : pms_pfm_wanted;
			list->count++;
		}
	}
}

/* Returns whether any bundle was named. */
static bool add_bundles(struct pms_event_list *list, const char *text, struct pms_parser *parser)
{
	bool named = false;

	for (char *rest = pms_pool_copy(parser->pool, text); rest;) {
		const char *name = pms_trim(pms_parse_cut(&rest, ",\n"));
		const struct bundle *bundle = bundles;

		while (bundle < bundles + PMS_COUNT(bundles) &&
		       !pms_equal_nocase(name, bundle->name))
			bundle++;
		if (bundle < bundles + PMS_COUNT(bundles)) {
			named = true;
			list->timed |= bundle->events != NULL;
			if (bundle->events)
				add_events(list, bundle->events, parser);
		} else if (*name) {
			pms_parse_complain(parser,
					   "PMSHIM_BUNDLE: '%.*s': there is no such bundle; use "
					   "inst-and-clock or calls",
					   200, name);
		}
	}
	return named;
}

static void finish(struct pms_event *event, struct pms_parser *parser)
{
	uint64_t config = event->code.config;

	if (event->code.type == PERF_TYPE_SOFTWARE || event->code.type == PERF_TYPE_TRACEPOINT)
		event->code.scope = PMS_SCOPE_KERNEL;
	if (event->problem == pms_pfm_unknown) {
		pms_parse_complain(parser, "PMSHIM_EVENTS: '%s': %s", event->name, event->problem);
	} else if (!event->problem && event->code.type == PERF_TYPE_SOFTWARE) {
		event->in_nanoseconds =
			config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK;
		/* These happen only in the kernel: without it they open and stay at zero. */
		event->code.kernel |= config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
				      config == PERF_COUNT_SW_CPU_MIGRATIONS;
	}
}

static bool names_something(const char *text)
{
	while (text && (*text == ',' || pms_is_space(*text)))
		text++;
	return text && *text;
}

void pms_events_parse(struct pms_event_list *list, const char *bundle_names, const char *events,
		      char **environment, struct pms_parser *parser)
{
	*list = (struct pms_event_list){0};
	list->chosen = bundle_names && add_bundles(list, bundle_names, parser);
	if (names_something(events)) {
		list->chosen = list->timed = true;
		add_events(list, events, parser);
	}
	if (!list->chosen)
		add_bundles(list, PMS_DEFAULT_BUNDLE, parser);
	pms_pfm_encode(list, environment);
	for (unsigned i = 0; i < list->count; i++)
		finish(&list->events[i], parser);
}
