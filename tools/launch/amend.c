#include "launch/amend.h"

#include <stdlib.h>

#include "output.h"
#include "segment/report.h"
#include "tool.h"

static void replace(const char *path, struct json_object *report)
{
	const char *text = checked((void *)json_object_to_json_string_ext(
		report, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
	FILE *draft = output_begin(path);

	if (draft)
		fprintf(draft, "%s\n", text);
	if (!draft || !output_finish(draft, path, false, 0))
		complain("%s: so it lacks the system-wide counts", path);
}

void amend_first_report(char **paths, size_t count, int pid, const struct system_counts *counts)
{
	struct json_object *report;
	size_t own = 0;
	char *text;

	while (own < count && pms_report_owner(paths[own]).pid != (uint64_t)pid)
		own++;
	own = own < count ? own : 0;
	text = output_read_back(paths[own]);
	report = text ? json_tokener_parse(text) : NULL;
	free(text);
	if (report) {
		system_describe(counts, report);
		replace(paths[own], report);
	} else {
		complain(
			"%s: the system-wide counts could not be added, because it could not be read again; check the disk and free memory",
			paths[own]);
	}
	json_object_put(report);
}
