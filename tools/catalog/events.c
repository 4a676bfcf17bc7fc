#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "config/files.h"
#include "config/glob.h"
#include "events/generic.h"
#include "events/pmus.h"
#include "machine/trial.h"
#include "tool.h"

struct listing {
	struct pms_parser parser;
	struct footnotes notes;
	char *glob; /* in lower case */
	const struct pms_pmu *pmu;
	size_t rows;
};

static char *lowered(char *text)
{
	for (char *at = text; *at; at++)
		*at = pms_lower(*at);
	return text;
}

static bool is_wanted(const struct listing *listing, const char *name)
{
	char *lower = lowered(format_text("%s", name));
	bool wanted = pms_glob_match(listing->glob, lower);

	free(lower);
	return wanted;
}

static void describe_code(struct pms_text *text, const struct pms_event_code *code)
{
	static const char *const scopes[] = {[PMS_SCOPE_CORE] = "core",
					     [PMS_SCOPE_KERNEL] = "thread",
					     [PMS_SCOPE_SYSTEM] = "system"};

	pms_text_add(text, "%s type=%u config=0x%lx", scopes[code->scope], code->type,
		     code->config);
	if (code->config1)
		pms_text_add(text, " config1=0x%lx", code->config1);
	if (code->config2)
		pms_text_add(text, " config2=0x%lx", code->config2);
	pms_text_add(text, "%s%s%s%s", code->user ? " user" : "", code->kernel ? " kernel" : "",
		     code->any_core ? " any-core" : "",
		     code->role == PMS_EVENT_SLOTS   ? " slots"
		     : code->role == PMS_EVENT_SHARE ? " share"
						     : "");
}

static void print_event(struct listing *listing, const struct pms_event *event, const char *problem)
{
	char buffer[160],
		*verdict = footnotes_add(&listing->notes, problem ? "no" : "yes", problem);
	struct pms_text code = PMS_TEXT(buffer);

	if (!event->problem)
		describe_code(&code, &event->code);
	if (!listing->rows++)
		print_line("%-44s %-11s %s", "Event", "Works here", "Scope and code");
	print_line("%-44s %-*s%s", event->name, *buffer ? 12 : 0, verdict, buffer);
	free(verdict);
}

static void try_typed(struct listing *listing, const char *text)
{
	const char *problems[PMS_CHOSEN_MAX];
	struct pms_event_list list;

	pms_events_parse(&list, NULL, text, environ, &listing->parser);
	trial_run(&list, problems);
	for (unsigned i = 0; i < list.count; i++)
		print_event(listing, &list.events[i], problems[i]);
}

static void ignore(const char *line)
{
	(void)line;
}

static void try_known(struct listing *listing, const char *name)
{
	struct pms_parser quiet = {
		.pool = listing->parser.pool, .directory = ".", .complain = ignore};
	const char *problems[PMS_CHOSEN_MAX];
	struct pms_event_list list;

	if (!is_wanted(listing, name))
		return;
	pms_events_parse(&list, NULL, name, environ, &quiet);
	trial_run(&list, problems);
	if (list.count)
		print_event(listing, &list.events[0], problems[0]);
}

static void list_generic(struct listing *listing)
{
	char buffer[64];

	for (const struct pms_generic *generic = pms_generics; generic->name; generic++)
		if (generic == pms_generics || generic->type != generic[-1].type ||
		    generic->config != generic[-1].config)
			try_known(listing, generic->name);
	for (unsigned i = 0;; i++) {
		struct pms_text name = PMS_TEXT(buffer);

		if (!pms_generic_cache_name(&name, i))
			return;
		try_known(listing, buffer);
	}
}

static void visit_listed(void *context, const char *name)
{
	struct listing *listing = context;
	const char *unit = pms_pmu_stem(listing->pmu, listing->parser.pool);

	if (!strchr(name, '.'))
		try_known(listing, pms_parse_format(&listing->parser, "%s/%s/", unit, name));
}

static void list_sysfs(struct listing *listing)
{
	struct pms_pmus pmus = {.pool = listing->parser.pool};

	for (listing->pmu = pms_pmus_list(&pmus); listing->pmu; listing->pmu = listing->pmu->next)
		if (pms_pmus_find(&pmus, pms_pmu_stem(listing->pmu, pmus.pool)) == listing->pmu)
			pms_files_list(pms_parse_format(&listing->parser,
							PMS_PMU_DIRECTORY "/%s/events",
							listing->pmu->name),
				       visit_listed, listing);
}

#ifdef PMS_WITHOUT_LIBPFM
static void list_libpfm(MAYBE_UNUSED struct listing *listing)
{
	complain("list events: the vendors' names are left out, because " PMS_WITHOUT_LIBPFM);
}
#else
#include <perfmon/pfmlib.h>

#define FROM(library, function) ((__typeof__(function) *)dlsym(library, #function))

static void list_masks(struct listing *listing, void *library, int index)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	bool has_masks = false;

	if (FROM(library, pfm_get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = {.size = sizeof(mask)};

		if (FROM(library, pfm_get_event_attr_info)(index, i, PFM_OS_NONE, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		try_known(listing,
			  pms_parse_format(&listing->parser, "%s:%s", event.name, mask.name));
	}
	if (!has_masks)
		try_known(listing, event.name);
}

static void list_libpfm(struct listing *listing)
{
	void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);

	if (!library || FROM(library, pfm_initialize)() != PFM_SUCCESS)
		return;
	for (int pmu = 0; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = {.size = sizeof(info)};

		if (FROM(library, pfm_get_pmu_info)(pmu, &info) != PFM_SUCCESS ||
		    !info.is_present || info.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = info.first_event; index >= 0;
		     index = FROM(library, pfm_get_event_next)(index))
			list_masks(listing, library, index);
	}
}
#endif

int catalog_events(const char *text)
{
	struct pms_pool pool = {0};
	struct listing listing = {
		.parser = {.pool = &pool, .directory = ".", .complain = complain_line},
		.glob = lowered(format_text("%s", text ? text : "*"))};

	if (pms_glob_has_wildcard(listing.glob)) {
		list_generic(&listing);
		list_sysfs(&listing);
		if (text)
			list_libpfm(&listing);
	} else {
		try_typed(&listing, text);
	}
	footnotes_print(&listing.notes);
	if (!text)
		print_line(
			"With a glob such as '*l1*', libpfm4's names for this CPU are listed too.");
	else if (!listing.rows && pms_glob_has_wildcard(text))
		pms_parse_complain(&listing.parser, "'%.*s': no event matches; try a wider glob",
				   200, text);
	free(listing.glob);
	pms_pool_release(&pool);
	return listing.parser.complaints ? STATUS_BAD_INPUT : 0;
}
