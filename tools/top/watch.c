#include "top/watch.h"

#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#include "live/control.h"
#include "live/exited.h"
#include "live/snapshot.h"
#include "model/json_file.h"
#include "output.h"
#include "render/units.h"
#include "rt/sys.h"
#include "tool.h"

/* One process. Its segment stays open, so that its last calls can be read once it has ended. */
struct member {
	struct member *next;
	struct segment segment;
	struct document *report; /* the last one, or NULL */
	uint64_t taken_ns;
	bool is_listed, was_stopped;
};

/* A process that is or was read from its segment, so that its report is not to be added again. */
struct former_member {
	UT_hash_handle hh;
	uint64_t pid, origin_ns;

	uint64_t ended_ns;
};

#define REMEMBERED_NS (60 * PMS_NS_PER_SECOND)

static bool same_file(int fd, int other)
{
	struct stat a, b;

	return fstat(fd, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static void enlist(struct watch *watch, struct segment *segment)
{
	struct member *member = watch->members;

	/* A forked worker's segment starts as a copy of its parent's; skip it until it is its
	 * own. */
	if (segment->created_ns && segment->header->pid != segment->pid)
		return;
	while (member && !same_file(member->segment.fd, segment->fd))
		member = member->next;
	if (!member) {
		member = checked(calloc(1, sizeof(*member)));
		member->segment = *segment;
		member->was_stopped = segment->header->control.stopped;
		*segment = (struct segment){.fd = -1};
		LL_APPEND(watch->members, member);
	}
	member->is_listed = true;
}

/* Returns how many processes are left out for lack of memory. */
static size_t find_members(struct watch *watch)
{
	struct segments segments = segments_of_process(watch->pid, true, watch->taken_ns);
	size_t unmapped = segments.unmapped;

	for (struct member *member = watch->members; member; member = member->next)
		member->is_listed = false;
	for (size_t i = 0; i < segments.count; i++)
		enlist(watch, &segments.items[i]);
	segments_free(&segments);
	/* There may have been no room for a second mapping of a member's segment. */
	for (struct member *member = watch->members; member && unmapped; member = member->next) {
		if (member->is_listed || member->segment.header->control.ended ||
		    !segment_is_live(&member->segment))
			continue;
		member->is_listed = true;
		unmapped--;
	}
	return unmapped;
}

/* Takes the member that `link` points to off the list. */
static void dismiss(struct member **link)
{
	struct member *member = *link;

	*link = member->next;
	segment_close(&member->segment);
	free(member->segment.path);
	document_free(member->report);
	free(member);
}

static const char *write_report(struct member *member, int fd)
{
	struct segment *segment = &member->segment;
	const char *problem = member->is_listed ? snapshot_take(segment, fd, false) : NULL;

	member->is_listed &= !(problem && segment->header->control.ended);
	return member->is_listed ? problem : snapshot_recover(segment, fd);
}

static struct document *read_report(struct member *member, struct frame *frame)
{
	FILE *draft = output_begin("a snapshot");
	struct document *report = NULL;
	const char *problem;

	if (!draft)
		return NULL;
	problem = write_report(member, fileno(draft));
	if (problem)
		append_text(&frame->remarks, "pid %d is left out: %s.\n", member->segment.pid,
			    problem);
	else if (lseek(fileno(draft), 0, SEEK_SET) == 0)
		report = json_file_read_open(fileno(draft), member->segment.path);
	fclose(draft);
	return report;
}

static uint64_t count_in(const struct document *report, const char *field)
{
	return document_count(report, document_member(report, document_root(report), field));
}

static char *text_in(const struct document *report, const char *field)
{
	return format_text(
		"%.200s",
		document_text(report, document_member(report, document_root(report), field)));
}

/* The span for a process that someone has reset. Its calls between the last snapshot and the reset
 * went into that reset's report, and are not seen here. */
static struct span span_since_reset(const struct member *member, const struct document *report,
				    struct frame *frame)
{
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME), length = count_in(report, "duration_ns");
	char *time;

	if (!member->is_listed)
		length = now - PMS_MIN(now, count_in(report, "started_ns"));
	time = format_time((double)length);
	append_text(&frame->remarks, "pid %d was reset, so its figures are of the last %s.\n",
		    member->segment.pid, time);
	free(time);
	return (struct span){NULL, report, length};
}

static struct span span_of(const struct watch *watch, const struct member *member,
			   const struct document *report, uint64_t now, struct frame *frame)
{
	uint64_t started = count_in(report, "started_ns");

	if (!watch->taken_ns)
		return (struct span){report, report, 0};
	if (member->report && started == count_in(member->report, "started_ns"))
		return (struct span){member->report, report, now - member->taken_ns};
	if (member->report ||
	    (started != count_in(report, "origin_ns") && started >= watch->listed_ns))
		return span_since_reset(member, report, frame);
	if (started >= watch->listed_ns)
		return (struct span){NULL, report, now - watch->taken_ns};
	append_text(&frame->remarks,
		    "pid %d is left out until the next interval: it is older than this one.\n",
		    member->segment.pid);
	return (struct span){report, report, 0};
}

static void note_state(struct member *member, struct frame *frame)
{
	bool is_stopped = member->segment.header->control.stopped;

	if (is_stopped != member->was_stopped)
		append_text(&frame->remarks, "pid %d was stopped for a part of this interval.\n",
			    member->segment.pid);
	member->was_stopped = is_stopped;
	frame->processes += member->is_listed;
	frame->stopped += member->is_listed && is_stopped;
}

static void step_member(const struct watch *watch, struct member *member, struct frame *frame)
{
	struct document *report = read_report(member, frame);
	uint64_t now = pms_sys_clock_ns(CLOCK_MONOTONIC);
	struct span span = {0};

	if (report) {
		span = span_of(watch, member, report, now, frame);

		if (!interval_add(&frame->interval, &span))
			append_text(
				&frame->remarks,
				"pid %d is left out until the next interval: its rows have changed their names.\n",
				member->segment.pid);
	}
	if (!frame->program || member->segment.pid == watch->pid) {
		free(frame->program);
		free(frame->bundle);
		frame->program = segment_program(&member->segment);
		frame->bundle = text_in(report, "bundle");
		frame->length_ns = span.length_ns;
	}
	note_state(member, frame);
	document_free(member->report);
	member->report = report;
	member->taken_ns = now;
}

static void remember(struct watch *watch, const struct member *member, uint64_t now)
{
	const struct pms_header *header = member->segment.header;
	struct former_member model = {.pid = (uint32_t)header->pid, .origin_ns = header->origin_ns};

	TABLE_GET(watch->former_members, model, origin_ns)->ended_ns = now;
}

struct search {
	const struct watch *watch;
	struct frame *frame;
};

static void add_exited(void *context, int fd, const char *path, uint64_t pid, uint64_t origin_ns)
{
	const struct search *search = context;
	struct former_member model = {.pid = pid, .origin_ns = origin_ns};
	struct document *report;

	if (TABLE_FIND(search->watch->former_members, model, origin_ns))
		return;
	report = json_file_read_open(fd, path);
	if (report)
		interval_add(&search->frame->interval,
			     &(struct span){NULL, report, search->frame->length_ns});
	document_free(report);
}

/* A worker that began and ended between two steps has left only its report. */
static void add_exited_workers(struct watch *watch, struct frame *frame)
{
	struct exited exited = {watch->searched_ns, exited_wait_for_files(), add_exited,
				&(struct search){watch, frame}};
	struct former_member *former, *next;
	struct segment **family = NULL;
	size_t count = 0;

	for (struct member *member = watch->members; member; member = member->next) {
		remember(watch, member, exited.until_ns);
		family = lengthen(family, &count, count + 1, sizeof(void *));
		family[count - 1] = &member->segment;
	}
	if (watch->searched_ns)
		exited_visit(&exited, watch->pid, family, count);
	HASH_ITER(hh, watch->former_members, former, next) {
		if (former->ended_ns + REMEMBERED_NS < watch->searched_ns) {
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash. */
			HASH_DEL(watch->former_members, former);
			free(former);
		}
	}
	watch->searched_ns = exited.until_ns;
	free(family);
}

/* Blocks signals during a snapshot. The process may be waiting for the reader, which must therefore
 * not be killed or suspended. */
static sigset_t hold_signals(void)
{
	static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
	sigset_t held, before;

	sigemptyset(&held);
	for (size_t i = 0; i < PMS_COUNT(numbers); i++)
		sigaddset(&held, numbers[i]);
	sigprocmask(SIG_BLOCK, &held, &before);
	return before;
}

struct frame *watch_step(struct watch *watch)
{
	struct frame *frame = checked(calloc(1, sizeof(*frame)));
	uint64_t listed = pms_sys_clock_ns(CLOCK_REALTIME), now = pms_sys_clock_ns(CLOCK_MONOTONIC);
	sigset_t signals = hold_signals();
	size_t unmapped = find_members(watch);

	if (unmapped)
		append_text(
			&frame->remarks,
			"%zu process%s left out: there is not enough memory, since each takes 1 GiB of addresses; raise 'ulimit -v'.\n",
			unmapped, unmapped == 1 ? " is" : "es are");
	for (struct member *member = watch->members; member; member = member->next)
		step_member(watch, member, frame);
	add_exited_workers(watch, frame);
	for (struct member **link = &watch->members; *link;) {
		if ((*link)->is_listed)
			link = &(*link)->next;
		else
			dismiss(link);
	}
	sigprocmask(SIG_SETMASK, &signals, NULL);
	interval_finish(&frame->interval);
	frame->pid = watch->pid;
	if (watch->taken_ns && !frame->length_ns)
		frame->length_ns = now - watch->taken_ns;
	frame->has_ended = !watch->members;
	watch->listed_ns = listed;
	watch->taken_ns = now;
	return frame;
}

uint64_t watch_wait_ns(const struct watch *watch, uint64_t interval_ns)
{
	return interval_ns -
	       PMS_MIN(interval_ns, pms_sys_clock_ns(CLOCK_MONOTONIC) - watch->taken_ns);
}

void watch_control(struct watch *watch, bool starts, const struct pms_request *request)
{
	sigset_t signals = hold_signals();

	find_members(watch);
	for (struct member *member = watch->members; member; member = member->next) {
		struct segment *segment = &member->segment;
		const char *problem =
			starts ? control_start(segment, request) : control_stop(segment);

		if (problem)
			complain("pid %d: %s", segment->pid, problem);
	}
	sigprocmask(SIG_SETMASK, &signals, NULL);
}

void watch_end(struct watch *watch)
{
	FREE_TABLE(watch->former_members, (void)0);
	while (watch->members)
		dismiss(&watch->members);
}

void frame_free(struct frame *frame)
{
	if (!frame)
		return;
	interval_free(&frame->interval);
	free(frame->program);
	free(frame->bundle);
	free(frame->remarks);
	free(frame);
}
