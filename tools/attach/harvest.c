#include "attach/harvest.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "live/leftovers.h"
#include "live/proc.h"
#include "live/snapshot.h"
#include "model/load.h"
#include "model/save.h"
#include "model/spread.h"
#include "output.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/name.h"
#include "segment/place.h"
#include "tool.h"

#define LEASE_NS (10 * PMS_NS_PER_SECOND)

/* False for a process that was measured before the attach, and has a report of its own to write. */
static bool is_ours(const struct harvest *harvest, const struct segment *segment)
{
	return segment->header->run == harvest->run;
}

static void extend_lease(const struct harvest *harvest, const struct segment *segment)
{
	if (is_ours(harvest, segment))
		pms_publish(&segment->header->control.collecting_until,
			    pms_sys_clock_ns(CLOCK_REALTIME) + LEASE_NS);
}

static struct segment *find(const struct harvest *harvest, const char *path)
{
	for (size_t i = 0; i < harvest->segments.count; i++)
		if (strcmp(pms_base_name(harvest->segments.items[i].path), pms_base_name(path)) ==
		    0)
			return &harvest->segments.items[i];
	return NULL;
}

/* Takes the segment over. */
static struct segment *keep(struct harvest *harvest, struct segment *segment)
{
	struct segments *kept = &harvest->segments;

	LENGTHEN(kept->items, kept->count, kept->count + 1);
	kept->items[kept->count - 1] = *segment;
	*segment = (struct segment){.fd = -1};
	return &kept->items[kept->count - 1];
}

struct segment *harvest_add(struct harvest *harvest, int pid)
{
	struct segments found = segments_of_process(pid, false, pid != harvest->pid);
	struct segment *segment = found.count ? find(harvest, found.items->path) : NULL;

	if (found.count && !segment)
		segment = keep(harvest, found.items);
	if (segment) {
		segment->pid = pid;
		extend_lease(harvest, segment);
	}
	segments_free(&found);
	return segment;
}

static char *path_for(const struct harvest *harvest, const struct segment *segment)
{
	struct pms_author author;
	struct pms_place place;

	author = pms_place_author(&segment->arena);
	pms_place_choose(&place, harvest->form, &author);
	return format_text("%s", place.wanted);
}

bool harvest_begin(struct harvest *harvest)
{
	const struct segment *segment = harvest_add(harvest, harvest->pid);
	struct pids threads = proc_threads(harvest->pid);
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root" PMS_SEGMENT_DIRECTORY,
		 threads.count ? threads.items[0] : harvest->pid);
	free(threads.items);
	harvest->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (segment)
		harvest->path = path_for(harvest, segment);
	return segment;
}

/* A child makes its segment at its first hooked call, with the run of its parent in it. */
static void discover(struct harvest *harvest)
{
	char *directory = format_text("/proc/self/fd/%d", harvest->directory);
	struct segments all = segments_list_in(directory);

	for (struct segment *segment = all.items; segment < all.items + all.count; segment++) {
		if (segment->created_ns < harvest->run || find(harvest, segment->path))
			continue;
		if (!segment_open(segment) && is_ours(harvest, segment)) {
			if (segment->header->control.pid_namespace != pms_segment_pid_namespace())
				segment->pid = 0;
			keep(harvest, segment);
		}
	}
	segments_free(&all);
	free(directory);
}

static bool write_out(FILE *draft, const char *path)
{
	pms_place_make_directory(path);
	output_move_aside(path);
	return output_finish(draft, path, false, 0);
}

static void add_report(struct harvest *harvest, const struct segment *segment, FILE *draft)
{
	char *path = path_for(harvest, segment);

	lseek(fileno(draft), 0, SEEK_SET);
	harvest->has_failed |= !load_descriptor(&harvest->profile, fileno(draft), path);
	if (harvest->recorder && lseek(fileno(draft), 0, SEEK_SET) == 0)
		recorder_add_last(harvest->recorder, fileno(draft), path);
	if (harvest->is_for_each)
		harvest->has_failed |= !write_out(draft, path);
	else if (!harvest->count)
		harvest->first = draft;
	else
		fclose(draft);
	harvest->count++;
	free(path);
}

static void gather(struct harvest *harvest, struct segment *segment, bool has_ended)
{
	const char *problem;
	FILE *draft;

	if (segment->pid != harvest->pid &&
	    (!harvest->children || !pms_report_has_calls(&segment->arena)))
		return;
	draft = output_begin(harvest->path);
	harvest->has_failed |= !draft;
	if (!draft)
		return;
	problem = has_ended ? NULL : snapshot_take(segment, fileno(draft), false);
	if (has_ended || (problem && segment->header->control.ended))
		problem = snapshot_recover_now(segment, fileno(draft));
	if (problem) {
		complain("pid %d: %s", segment->pid, problem);
		harvest->has_failed = true;
		fclose(draft);
	} else {
		add_report(harvest, segment, draft);
	}
}

/* The lock on a segment may outlast its process, in a forked child. */
static bool has_ended(const struct segment *segment)
{
	return segment->header->control.progress == PMS_PROGRESS_CONCLUDED ||
	       !leftover_is_in_use(segment) || (segment->pid && !proc_is_running(segment->pid));
}

/* Forgets those that have ended. With `gathers`, their figures are kept. */
static void sweep(struct harvest *harvest, bool gathers)
{
	struct segments *segments = &harvest->segments;
	size_t kept = 0;

	discover(harvest);
	for (size_t i = 0; i < segments->count; i++) {
		struct segment *segment = &segments->items[i];

		if (!has_ended(segment)) {
			segments->items[kept++] = *segment;
			continue;
		}
		if (gathers)
			gather(harvest, segment, true);
		if (is_ours(harvest, segment))
			unlinkat(harvest->directory, pms_base_name(segment->path), 0);
		segment_close(segment);
		free(segment->path);
	}
	segments->count = kept;
}

void harvest_poll(struct harvest *harvest)
{
	struct segments measured;

	sweep(harvest, true);
	measured = harvest->segments;
	for (size_t i = 0; i < measured.count; i++)
		extend_lease(harvest, &measured.items[i]);
	/* The process's own segment is the first, until it ends. Any others are its children's. */
	if (!harvest->children)
		measured.count = measured.count && measured.items->pid == harvest->pid;
	if (harvest->recorder)
		recorder_step(harvest->recorder, &measured);
}

void harvest_finish(struct harvest *harvest)
{
	harvest_poll(harvest);
	for (size_t i = 0; i < harvest->segments.count; i++)
		gather(harvest, &harvest->segments.items[i], false);
}

/* Nothing more is owed for these segments, so `pmshim recover` need not keep them. */
static void end_leases(struct harvest *harvest)
{
	discover(harvest);
	for (size_t i = 0; i < harvest->segments.count; i++) {
		struct segment *segment = &harvest->segments.items[i];
		uint32_t progress = PMS_PROGRESS_MEASURING;

		if (!is_ours(harvest, segment))
			continue;
		pms_publish(&segment->header->control.collecting_until, 0);
		__atomic_compare_exchange_n(&segment->header->control.progress, &progress,
					    PMS_PROGRESS_REPORTED, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_SEQ_CST);
	}
	sweep(harvest, false);
}

bool harvest_save(struct harvest *harvest)
{
	FILE *draft = harvest->first;

	end_leases(harvest);
	spread_finish(&harvest->profile);
	harvest->first = NULL;
	if (!draft)
		return harvest->count && !harvest->has_failed;
	if (harvest->count > 1) {
		fclose(draft);
		draft = output_begin(harvest->path);
		if (!draft)
			return false;
		harvest->has_failed |= save_profile(&harvest->profile, fileno(draft)) != 0;
	}
	return write_out(draft, harvest->path) && !harvest->has_failed;
}

void harvest_release(struct harvest *harvest)
{
	end_leases(harvest);
	if (harvest->first)
		fclose(harvest->first);
	harvest->first = NULL;
}

void harvest_free(struct harvest *harvest)
{
	segments_free(&harvest->segments);
	profile_free(&harvest->profile);
	free(harvest->path);
	if (harvest->directory >= 0)
		close(harvest->directory);
}
