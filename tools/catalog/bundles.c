#include <stdlib.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "config/files.h"
#include "config/settings.h"
#include "events/bundle.h"
#include "machine/trial.h"
#include "tool.h"

#define NAMES_MAX 4096

struct catalog {
	struct pms_parser parser;
	struct pms_bundle_path path;
	struct footnotes notes;
	const char *names[NAMES_MAX];
	size_t count;
};

/* A bundle, with the result of trying its events on this machine. */
struct tried {
	struct pms_bundle bundle;
	struct pms_event_list list;
	const char *problems[PMS_CHOSEN_MAX];
};

static void add_name(struct catalog *catalog, const char *name, size_t length)
{
	name = checked(pms_pool_copy_part(catalog->parser.pool, name, length));
	for (size_t i = 0; i < catalog->count; i++)
		if (pms_equal_nocase(catalog->names[i], name))
			return;
	if (length && catalog->count < NAMES_MAX)
		catalog->names[catalog->count++] = name;
}

static void add_file(void *catalog, const char *file_name)
{
	add_name(catalog, file_name, pms_bundle_stem(file_name));
}

static int by_name(const void *a, const void *b)
{
	return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_all_names(struct catalog *catalog)
{
	for (const struct pms_built_in *file = pms_built_in_bundles; file->name; file++)
		add_name(catalog, file->name, strlen(file->name));
	for (unsigned i = 0; i < catalog->path.count; i++)
		pms_files_list(catalog->path.directories[i], add_file, catalog);
	qsort(catalog->names, catalog->count, sizeof(*catalog->names), by_name);
}

static bool try_bundle(struct catalog *catalog, const char *name, struct tried *tried)
{
	enum pms_bundle_result result =
		pms_bundle_load(&tried->bundle, name, &catalog->path, &catalog->parser);

	if (result == PMS_BUNDLE_MISSING)
		pms_parse_complain(&catalog->parser,
				   "'%.*s': there is no such bundle; see 'pmshim list bundles'",
				   200, name);
	if (result != PMS_BUNDLE_LOADED)
		return false;
	pms_events_parse(&tried->list, name, NULL, environ, &catalog->parser);
	trial_run(&tried->list, tried->problems);
	return true;
}

static char *verdict_on(struct catalog *catalog, const struct tried *tried)
{
	const char *reason = NULL;
	unsigned working = 0;
	char share[32];

	if (tried->list.note_count)
		return footnotes_add(&catalog->notes, "no",
				     "the bundle has no events for this CPU's family");
	for (unsigned i = 0; i < tried->list.count; i++) {
		working += !tried->problems[i];
		reason = reason ? reason : tried->problems[i];
	}
	pms_format(share, sizeof(share), "%u of %u", working, tried->list.count);
	return footnotes_add(&catalog->notes, !reason ? "yes" : working ? share : "no", reason);
}

static void print_summary(struct catalog *catalog, const struct tried *tried)
{
	const char *description = tried->bundle.description, *stop = strstr(description, ". ");
	char *verdict = verdict_on(catalog, tried);

	print_line("%-20s %-11s %.*s", tried->bundle.name, verdict,
		   (int)(stop ? (size_t)(stop - description) + 1 : strlen(description)),
		   description);
	free(verdict);
}

static void print_details(struct catalog *catalog, const struct tried *tried)
{
	const struct pms_event_list *list = &tried->list;

	print_line("%s", "");
	print_line("%s (%s): %s", tried->bundle.name,
		   tried->bundle.file ? tried->bundle.file : "built in", tried->bundle.description);
	if (list->note_count)
		print_line("  It has no events for this CPU's family.");
	for (unsigned i = 0; i < list->count; i++) {
		char *verdict = footnotes_add(&catalog->notes, tried->problems[i] ? "no" : "yes",
					      tried->problems[i]);

		print_line("  event %-24s %-7s %s", list->events[i].name, verdict,
			   list->events[i].spelling);
		free(verdict);
	}
	for (const struct pms_metric *metric = list->metrics; metric; metric = metric->next) {
		print_line("  metric %s%s%s%s = %s", metric->name, *metric->unit ? " [" : "",
			   metric->unit, *metric->unit ? "]" : "", metric->formula);
		if (*metric->help)
			print_line("      %s", metric->help);
	}
}

static void print_all(struct catalog *catalog, bool in_detail)
{
	const struct pms_family *family = &pms_families[pms_family_here(environ)];
	struct tried tried;

	print_line("This CPU's family is %s: %s.", family->name, family->parts);
	if (!in_detail) {
		print_line("%s", "");
		print_line("%-20s %-11s %s", "Bundle", "Works here", "Description");
	}
	for (size_t i = 0; i < catalog->count; i++)
		if (try_bundle(catalog, catalog->names[i], &tried))
			(in_detail ? print_details : print_summary)(catalog, &tried);
	footnotes_print(&catalog->notes);
}

int catalog_bundles(const char *names)
{
	struct pms_pool pool = {0};
	struct catalog catalog = {
		.parser = {.pool = &pool, .directory = ".", .complain = complain_line}};

	pms_bundle_path_parse(&catalog.path, getenv(pms_setting_name(PMS_SET_BUNDLE_PATH)),
			      &catalog.parser);
	for (char *rest = names ? checked(pms_pool_copy(&pool, names)) : NULL; rest;) {
		const char *name = pms_trim(pms_parse_cut(&rest, ",\n"));

		add_name(&catalog, name, strlen(name));
	}
	if (!names)
		add_all_names(&catalog);
	if (!catalog.parser.complaints)
		print_all(&catalog, names);
	pms_pool_release(&pool);
	return catalog.parser.complaints ? STATUS_BAD_INPUT : 0;
}
