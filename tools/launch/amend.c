#include "launch/amend.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "segment/report.h"
#include "tool.h"

static bool write_like(int fd, const char *original, struct json_object *report)
{
	const char *text = checked((void *)json_object_to_json_string_ext(
		report, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
	FILE *out = checked(fdopen(fd, "w"));
	struct stat status;
	bool written = stat(original, &status) == 0 && fchmod(fd, status.st_mode & 0777) == 0 &&
		       fprintf(out, "%s\n", text) > 0;

	return fclose(out) == 0 && written;
}

static void replace(const char *path, struct json_object *report)
{
	char *draft = format_text("%s.XXXXXX", path);
	int fd = mkstemp(draft);

	signal(SIGXFSZ, SIG_IGN);
	if (fd < 0 || !write_like(fd, path, report) || rename(draft, path) < 0) {
		complain(
			"%s: the system-wide counts could not be added: %s; choose another directory with -o",
			path, strerror(errno));
		if (fd >= 0)
			unlink(draft);
	}
	free(draft);
}

void amend_first_report(char **paths, size_t count, int pid, const struct system_counts *counts)
{
	struct json_object *report;
	size_t own = 0;

	while (own < count && pms_report_owner(paths[own]).pid != (uint64_t)pid)
		own++;
	own = own < count ? own : 0;
	report = json_object_from_file(paths[own]);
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
