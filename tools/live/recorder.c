#include "live/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "live/snapshot.h"
#include "model/load.h"
#include "model/save.h"
#include "output.h"
#include "rt/sys.h"
#include "tool.h"

static uint64_t now_ns(void)
{
	return pms_sys_clock_ns(CLOCK_REALTIME);
}

bool recorder_check(const struct recorder *recorder, const char *command)
{
	if (!recorder->interval_ns || recorder->interval_ns >= RECORDER_LEAST_NS)
		return true;
	complain("%s: --interval is shorter than a snapshot takes; give 10ms or more", command);
	return false;
}

/* The last interval is the one in progress, and has no end yet. */
static void begin_interval(struct recorder *recorder, uint64_t start_ns)
{
	timeline_add_interval(&recorder->timeline, start_ns, start_ns + 1);
	do
		recorder->due_ns += recorder->interval_ns;
	while (recorder->due_ns < now_ns() + recorder->interval_ns / 4);
}

void recorder_begin(struct recorder *recorder)
{
	if (recorder->interval_ns)
		begin_interval(recorder, recorder->due_ns = now_ns());
}

uint64_t recorder_wait_ns(const struct recorder *recorder)
{
	uint64_t now = now_ns();

	return recorder->timeline.count ? recorder->due_ns - PMS_MIN(recorder->due_ns, now)
					: UINT64_MAX;
}

static void add_report(struct recorder *recorder, int fd, const char *name, bool is_last)
{
	struct timeline *timeline = &recorder->timeline;
	struct period *last = &timeline->periods[timeline->count - 1];
	struct profile report = {0};

	if (load_descriptor(&report, fd, name)) {
		/* A report that was recovered after a kill has no duration. */
		uint64_t end_ns = report.longest->duration_ns ? profile_end_ns(&report) : now_ns();

		last->end_ns = PMS_MAX(last->end_ns, end_ns);
		timeline_add(timeline, &report, is_last ? end_ns : UINT64_MAX);
	}
	profile_free(&report);
}

/* A process that cannot be read now has its calls in a later interval. */
void recorder_step(struct recorder *recorder, const struct segments *segments)
{
	struct timeline *timeline = &recorder->timeline;
	uint64_t end_ns = now_ns();

	if (recorder_wait_ns(recorder))
		return;
	for (struct segment *segment = segments->items; segment < segments->items + segments->count;
	     segment++) {
		FILE *draft = segment->header ? output_begin("a snapshot") : NULL;

		if (draft && !snapshot_take(segment, fileno(draft), false) &&
		    lseek(fileno(draft), 0, SEEK_SET) == 0)
			add_report(recorder, fileno(draft), segment->path, false);
		if (draft)
			fclose(draft);
	}
	timeline->periods[timeline->count - 1].end_ns = end_ns;
	if (timeline->count == TIMELINE_INTERVALS_MAX) {
		timeline_join_neighbours(timeline);
		recorder->interval_ns *= 2;
	}
	begin_interval(recorder, end_ns);
}

static void *record(void *data)
{
	struct recorder *recorder = data;
	struct pollfd wake = {.fd = recorder->wake, .events = POLLIN};

	for (;;) {
		struct timespec wait = to_timespec(recorder_wait_ns(recorder));
		struct segments all;

		if (ppoll(&wake, 1, &wait, NULL) > 0)
			return NULL;
		all = segments_list();
		for (struct segment *segment = all.items; segment < all.items + all.count;
		     segment++)
			if (segment->created_ns < recorder->run || segment_open(segment) ||
			    segment->header->run != recorder->run ||
			    segment->header->pid != segment->pid)
				segment_close(segment);
		recorder_step(recorder, &all);
		segments_free(&all);
	}
}

/* The thread takes no signal, so that those for the command still reach the main thread. */
void recorder_start_thread(struct recorder *recorder, uint64_t run)
{
	sigset_t all, before;

	if (!recorder->interval_ns)
		return;
	recorder->run = run;
	recorder_begin(recorder);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	recorder->wake = eventfd(0, EFD_CLOEXEC);
	if (recorder->wake < 0 || pthread_create(&recorder->thread, NULL, record, recorder) != 0) {
		complain(
			"--interval: the run will be one interval, because no thread can be started; check 'ulimit -a'");
		recorder->run = 0;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void recorder_stop_thread(struct recorder *recorder)
{
	if (!recorder->run)
		return;
	eventfd_write(recorder->wake, 1);
	pthread_join(recorder->thread, NULL);
	close(recorder->wake);
}

void recorder_add_last(struct recorder *recorder, int fd, const char *name)
{
	if (recorder->timeline.count)
		add_report(recorder, fd, name, true);
}

/* Writes all of the report but for its closing brace, and then the intervals. Returns 0 or
 * -errno. */
static int write_with_timeline(FILE *draft, const char *report, struct profile *intervals)
{
	const char *end = strrchr(report, '}');

	if (!end)
		return -EINVAL;
	fwrite(report, 1, end - report, draft);
	return fflush(draft) ? -errno : save_timeline_as_last_member(intervals, fileno(draft));
}

static void amend(const char *path, struct profile *intervals)
{
	char *report = output_read_back(path);
	FILE *draft = report ? output_begin(path) : NULL;
	int error = draft ? write_with_timeline(draft, report, intervals) : -errno;

	if (error)
		complain(
			"%s: the intervals could not be added: %s; choose another directory with -o",
			path, strerror(-error));
	if (draft && error)
		fclose(draft);
	else if (draft)
		output_finish(draft, path, false, 0);
	free(report);
}

void recorder_finish(struct recorder *recorder, const char *path)
{
	bool was_recording = recorder->timeline.count;
	struct profile *intervals = timeline_finish(&recorder->timeline);
	struct stat status;

	if (intervals && path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
		amend(path, intervals);
	else if (was_recording)
		complain(
			"--interval: there is no report file to add the intervals to; give -o a plain file");
	profile_delete(intervals);
}
