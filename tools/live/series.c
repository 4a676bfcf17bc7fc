#include "live/series.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "live/exited.h"
#include "live/snapshot.h"
#include "model/load.h"
#include "model/save.h"
#include "output.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

static bool is_file(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Expands %p in the path. A `number` other than 0 goes before the suffix, as in out.0001.json. */
static char *spell(const char *form, int pid, size_t number)
{
	const char *suffix = strstr(pms_base_name(form), ".json");
	char *path = format_text("%s", "");

	for (const char *at = form;; at++) {
		if (number && (suffix ? at == suffix : !*at))
			append_text(&path, ".%04zu", number);
		if (!*at)
			return path;
		if (at[0] == '%' && at[1] == 'p')
			append_text(&path, "%d", pid);
		else
			append_text(&path, "%c", *at);
		at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
	}
}

/* A snapshot in a series takes the next free number, so that nothing is overwritten. A single one
 * keeps its path; see output_move_aside(). */
static char *choose_path(const struct series *series, const char *form, int pid, size_t *number)
{
	char *path = spell(form, pid, strcmp(form, "-") == 0 || !series->every_ns ? 0 : *number);

	while (series->every_ns && is_file(path) && strcmp(form, "-") != 0) {
		free(path);
		path = spell(form, pid, ++*number);
	}
	return path;
}

/* Checked before the snapshot, because a reset cannot be undone. */
static bool can_write(const char *path)
{
	char *directory = format_text("%.*s.", (int)(pms_base_name(path) - path), path);
	bool can = strcmp(path, "-") == 0 ||
		   access(exists(path) && !is_file(path) ? path : directory, W_OK) == 0;

	if (!can)
		complain("%s: %s; choose another place with -o", path, strerror(errno));
	free(directory);
	return can;
}

static void rescue(int copy)
{
	char path[] = "/tmp/pmshim.snapshot.XXXXXX.json";
	int fd = mkstemps(path, (int)strlen(".json"));

	if (output_copy(copy, fd))
		complain("the calls that were reset are in %s instead", path);
	if (fd >= 0)
		close(fd);
}

static bool take(struct segment *segment, FILE *draft, bool resets)
{
	const char *problem = snapshot_take(segment, fileno(draft), resets);

	if (problem)
		complain("pid %d: %s", segment->pid, problem);
	return !problem;
}

struct family {
	struct profile *profile;
	bool resets, is_good;
};

/* A worker that ended just after its snapshot has the same calls in its report, unless it was
 * reset. */
static void add_exited(void *context, int fd, const char *path, uint64_t pid, uint64_t origin_ns)
{
	struct family *family = context;

	TABLE_EACH(family->resets ? NULL : family->profile->processes, process)
		if (process->pid == pid && process->origin_ns == origin_ns)
			return;
	family->is_good &= load_descriptor(family->profile, fd, path);
}

/* Adds the workers that have ended since the first process was last reset. */
static void add_exited_workers(const struct series *series, struct segment *segments, size_t count,
			       uint64_t since_ns, struct family *family)
{
	struct exited exited = {since_ns, exited_wait_for_files(), add_exited, family};
	struct segment **living = checked(calloc(count + 1, sizeof(void *)));

	for (size_t i = 0; i < count; i++) {
		living[i] = &segments[i];
		if (series->resets && segments[i].pid == series->pid)
			exited.until_ns = segments[i].header->started_ns;
	}
	exited_visit(&exited, series->pid, living, count);
	free(living);
}

/* Merges the snapshots of several processes, and the reports of those that have ended. */
static bool take_merged(const struct series *series, struct segment *segments, size_t count,
			FILE *draft)
{
	struct profile profile = {0};
	bool resets = series->resets, any = false, good = true;
	struct family family = {&profile, resets, true};
	uint64_t since_ns = UINT64_MAX;
	FILE *first = NULL;

	for (size_t i = 0; i < count; i++)
		since_ns = PMS_MIN(since_ns, segments[i].header->started_ns);
	for (struct segment *segment = segments; segment < segments + count; segment++) {
		FILE *part = output_begin("a snapshot");

		if (part && take(segment, part, resets) && lseek(fileno(part), 0, SEEK_SET) == 0) {
			good &= load_descriptor(&profile, fileno(part), segment->path);
			any = true;
		}
		if (part && any && !first)
			first = part;
		else if (part)
			fclose(part);
	}
	add_exited_workers(series, segments, count, since_ns, &family);
	good = good && family.is_good && any;
	if (good && profile.processes->hh.next)
		good = save_profile(&profile, fileno(draft)) == 0;
	else if (good)
		good = output_copy(fileno(first), fileno(draft));
	if (first)
		fclose(first);
	profile_free(&profile);
	return good;
}

static bool save(const struct series *series, const char *path, struct segment *segments,
		 size_t count, bool merges)
{
	bool resets = series->resets;
	FILE *draft = can_write(path) ? output_begin(path) : NULL;
	bool saved;
	int copy;

	if (!draft)
		return false;
	if (!(merges ? take_merged(series, segments, count, draft)
		     : take(segments, draft, resets))) {
		fclose(draft);
		return false;
	}
	copy = dup(fileno(draft));
	output_move_aside(path);
	saved = output_finish(draft, path, false, 0);
	if (!saved && resets)
		rescue(copy);
	if (copy >= 0)
		close(copy);
	return saved;
}

static bool take_once(const struct series *series, const char *form, struct segments *segments,
		      size_t *number)
{
	size_t each = strstr(form, "%p") ? 1 : segments->count;
	bool good = true;

	for (size_t i = 0; i < segments->count; i += each) {
		char *path = choose_path(series, form, segments->items[i].pid, number);

		good &= save(series, path, &segments->items[i], each,
			     series->children && !strstr(form, "%p"));
		free(path);
	}
	return good;
}

/* Returns false if one of `stops` arrives. They are blocked at other times, so that none interrupts
 * a reset. */
static bool sleep_until(uint64_t due, const sigset_t *stops)
{
	uint64_t now = pms_sys_clock_ns(CLOCK_MONOTONIC);
	struct timespec left = to_timespec(due - PMS_MIN(due, now));

	return sigtimedwait(stops, NULL, &left) < 0;
}

bool series_take(const struct series *series)
{
	struct stat status;
	bool is_directory = stat(series->output, &status) == 0 && S_ISDIR(status.st_mode),
	     good = true;
	char *form = format_text("%s%s", series->output, is_directory ? "/snapshot.%p.json" : "");
	uint64_t due = pms_sys_clock_ns(CLOCK_MONOTONIC);
	sigset_t stops = block_stop_signals();

	for (size_t taken = 0, number = 1; good; number++) {
		struct segments segments =
			segments_of_process(series->pid, series->children, taken);
		bool has_ended = !segments.count;

		good = has_ended ? taken : take_once(series, form, &segments, &number);
		segments_free(&segments);
		due = PMS_MAX(due + series->every_ns, pms_sys_clock_ns(CLOCK_MONOTONIC));
		if (has_ended || !series->every_ns || ++taken == series->count ||
		    !sleep_until(due, &stops))
			break;
	}
	free(form);
	return good;
}
