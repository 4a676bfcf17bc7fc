#include "attach/attachment.h"

#include <stdlib.h>
#include <unistd.h>

#include "attach/tracee.h"
#include "live/control.h"
#include "tool.h"

#define POLL_NS 50000000
#define POLLS_PER_CENSUS 20
/* A child may fork while its parent is being dealt with, so the family is listed again. */
#define PASSES 4

/* The lock lasts until the tool ends. If the memory cannot be opened, the order will say why. */
static bool claim(int pid)
{
	struct target target = {.pid = pid};

	if (target_open(&target) != 0 || target_claim(&target))
		return true;
	target_refuse(
		&target,
		"another 'pmshim attach' is measuring it; end that, or use 'pmshim ctl %d hook'",
		pid);
	target_close(&target);
	return false;
}

static void take_over(struct attachment *attachment, struct segment *segment,
		      const struct order *order)
{
	const char *problem = NULL;

	if (!order->is_fresh && segment->header->run != order->id) {
		problem = control_start(segment, order->events->list.chosen ? order->events : NULL);
		if (!order->is_quiet && !order->keeps)
			complain(
				"pid %d: it was being measured already, so the report has its earlier calls too; 'pmshim ctl %d reset' leaves those out",
				segment->pid, attachment->harvest.pid);
	}
	if (problem)
		complain("pid %d: %s", segment->pid, problem);
}

static enum outcome attach_to(struct attachment *attachment, int pid)
{
	struct order order = attachment->order;
	struct segment *segment;
	enum outcome outcome;

	order.is_quiet |= pid != attachment->harvest.pid;
	outcome = claim(pid) ? order_give(pid, &order) : OUTCOME_FAILED;
	if (outcome != OUTCOME_DONE)
		return outcome;
	pids_add(&attachment->hooked, pid);
	attachment->order.count += order.count;
	segment = harvest_add(&attachment->harvest, pid);
	if (segment)
		take_over(attachment, segment, &order);
	return segment || pid != attachment->harvest.pid ? OUTCOME_DONE : OUTCOME_FAILED;
}

/* Returns the descendants that were not known before. The tool may be one of them. */
static struct pids take_census(struct attachment *attachment)
{
	struct pids family = proc_family(attachment->harvest.pid), news = {0};

	for (size_t i = 0; i < family.count; i++) {
		if (family.items[i] != getpid() &&
		    !pids_have(&attachment->known, family.items[i])) {
			pids_add(&attachment->known, family.items[i]);
			pids_add(&news, family.items[i]);
		}
	}
	free(family.items);
	return news;
}

static void note_heirs(struct attachment *attachment)
{
	struct pids news = take_census(attachment);
	const struct segments *segments = &attachment->harvest.segments;

	for (size_t i = 0; i < news.count; i++)
		pids_add(&attachment->hooked, news.items[i]);
	free(news.items);
	/* A daemon has left the family. */
	for (size_t i = 0; i < segments->count; i++)
		if (segments->items[i].pid &&
		    !pids_have(&attachment->hooked, segments->items[i].pid))
			pids_add(&attachment->hooked, segments->items[i].pid);
}

static bool remove_hooks(struct attachment *attachment)
{
	struct pids *hooked = &attachment->hooked;
	size_t next = 0;
	bool good = true;

	for (int pass = 0; pass < PASSES && next < hooked->count; pass++) {
		for (; next < hooked->count; next++)
			good &= order_undo(
				hooked->items[next],
				(struct order){.id = attachment->order.id,
					       .is_verbose = attachment->order.is_verbose});
		note_heirs(attachment);
	}
	return good;
}

bool attachment_begin(struct attachment *attachment)
{
	struct harvest *harvest = &attachment->harvest;
	enum outcome outcome;

	harvest->directory = -1;
	harvest->run = attachment->order.keeps ? UINT64_MAX : attachment->order.id;
	pids_add(&attachment->known, harvest->pid);
	if (!harvest->children)
		free(take_census(attachment).items);
	outcome = attach_to(attachment, harvest->pid);
	if (outcome == OUTCOME_ENDED)
		complain("pid %d: there is no such process; find it with pgrep", harvest->pid);
	if (outcome != OUTCOME_DONE || !harvest_begin(harvest)) {
		remove_hooks(attachment);
		return false;
	}
	for (int pass = 0; harvest->children && pass < PASSES; pass++) {
		struct pids news = take_census(attachment);

		for (size_t i = 0; i < news.count; i++) {
			attach_to(attachment, news.items[i]);
			if (!attachment->order.keeps)
				harvest_poll(harvest);
		}
		free(news.items);
		if (!news.count)
			break;
	}
	return true;
}

static bool is_gathered(const struct harvest *harvest)
{
	for (size_t i = 0; i < harvest->segments.count; i++)
		if (harvest->segments.items[i].pid == harvest->pid)
			return false;
	return true;
}

void attachment_wait(struct attachment *attachment, uint64_t duration_ns, const sigset_t *stops)
{
	uint64_t now = tracer_now(), end = duration_ns ? now + duration_ns : UINT64_MAX;

	for (unsigned polls = 1; now < end && !is_gathered(&attachment->harvest); polls++) {
		uint64_t wait = PMS_MIN(end - now, POLL_NS);

		if (attachment->harvest.recorder)
			wait = PMS_MIN(wait, recorder_wait_ns(attachment->harvest.recorder));
		if (sigtimedwait(stops, NULL, &(struct timespec){.tv_nsec = (long)wait}) > 0)
			return;
		harvest_poll(&attachment->harvest);
		if (polls % POLLS_PER_CENSUS == 0)
			note_heirs(attachment);
		now = tracer_now();
	}
}

/* The figures come first: a thread publishes its totals at a hooked call, of which none follows. */
bool attachment_end(struct attachment *attachment)
{
	struct harvest *harvest = &attachment->harvest;
	bool is_restored;

	if (harvest->children)
		note_heirs(attachment);
	for (size_t i = 1; harvest->children && i < attachment->hooked.count; i++)
		harvest_add(harvest, attachment->hooked.items[i]);
	harvest_finish(harvest);
	is_restored = remove_hooks(attachment);
	return harvest_save(harvest) && is_restored;
}

void attachment_free(struct attachment *attachment)
{
	harvest_free(&attachment->harvest);
	free(attachment->hooked.items);
	free(attachment->known.items);
}
