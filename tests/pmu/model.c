#include "model.h"

#include <errno.h>
#include <stdlib.h>

#include "../unit/random.h"

#define MASK (~0ULL >> (64 - machine.width))

struct machine machine = {.counters = 4, .width = 48, .page_limit = ~0U};
struct statistics statistics;

/* Any raw code opens, and one that means nothing stays at zero. */
static unsigned weight_of(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		return attr->config == 0xc0 ? 1 : 0;
	if (attr->type != PERF_TYPE_HARDWARE)
		return 0;
	switch (attr->config) {
	case PERF_COUNT_HW_INSTRUCTIONS:
		return 1;
	case PERF_COUNT_HW_CPU_CYCLES:
		return 2;
	case PERF_COUNT_HW_REF_CPU_CYCLES:
		return 3;
	default:
		return 0;
	}
}

struct event *model_open(struct thread *thread, const struct perf_event_attr *attr,
			 struct event *leader, int *error)
{
	unsigned members = 0;
	struct event *event;

	for (event = thread->events; event; event = event->next)
		members += event->leader == leader;
	*error = machine.open_error				   ? machine.open_error
		 : !weight_of(attr) && attr->type != PERF_TYPE_RAW ? ENOENT
		 : members >= machine.counters			   ? EINVAL
								   : 0;
	if (*error || !(event = calloc(1, sizeof(*event))))
		return NULL;
	*event = (struct event){.leader = leader ? leader : event,
				.thread = thread,
				.id = ++statistics.opens,
				.read_format = attr->read_format,
				.weight = weight_of(attr),
				.enabled = !attr->disabled,
				.readable = !machine.deny_user_reads,
				.process = thread->process,
				.descriptors = 1};
	return event;
}

/* Gives each event a counter and a raw value afresh, as a context switch does. */
static void schedule(struct thread *thread)
{
	uint32_t next = random_below(machine.counters);

	for (struct event *event = thread->events; event; event = event->next) {
		struct perf_event_mmap_page *page = event->page;
		/* Raw counts start below zero; with churn, so near it that they soon wrap. */
		uint64_t below = machine.churn ? 1 + random_below(machine.churn) : MASK / 2;

		event->counting = event->enabled && event->leader->enabled && !thread->off_pmu;
		event->counter = next++ % machine.counters;
		event->offset = (int64_t)(event->count + below);
		page->lock += 2;
		page->cap_user_rdpmc = event->readable;
		page->pmc_width = event->readable ? machine.width : 0;
		page->index = event->counting && event->readable && !machine.hide_indexes
				      ? event->counter + 1
				      : 0;
		page->offset = page->index ? event->offset : (int64_t)event->count;
		page->time_enabled = event->time_enabled;
		page->time_running = event->time_running;
	}
	thread->next_churn = thread->retired + machine.churn / 2 + random_below(machine.churn + 1);
}

void model_attach(struct event *event)
{
	struct event **link = &event->thread->events;

	while (*link)
		link = &(*link)->next;
	*link = event;
	schedule(event->thread);
}

void model_enable(struct event *leader)
{
	leader->enabled = true;
	if (leader->thread)
		schedule(leader->thread);
}

void model_release_if_unused(struct event *event)
{
	if (event->descriptors || event->mapped_at || !event->thread)
		return;
	for (struct event **link = &event->thread->events; *link; link = &(*link)->next) {
		if (*link == event) {
			*link = event->next;
			break;
		}
	}
	event->thread = NULL;
}

void model_end_thread(struct thread *thread)
{
	thread->off_pmu = true;
	schedule(thread);
	for (struct event *event = thread->events; event; event = event->next)
		event->thread = NULL;
	thread->events = NULL;
	thread->off_pmu = false;
}

void model_set_off_pmu(struct thread *thread, bool off)
{
	/* No instruction is counted meanwhile, so the time off the PMU is made up. */
	for (struct event *event = thread->events; event && thread->off_pmu; event = event->next)
		event->time_enabled += 1000;
	thread->off_pmu = off;
	schedule(thread);
}

bool model_is_counting(const struct thread *thread)
{
	for (const struct event *event = thread->events; event; event = event->next)
		if (event->counting)
			return true;
	return false;
}

void model_retire(struct thread *thread)
{
	thread->retired++;
	for (struct event *event = thread->events; event; event = event->next) {
		if (!event->counting)
			continue;
		statistics.wraps += event->offset > (int64_t)event->count &&
				    event->offset <= (int64_t)(event->count + event->weight);
		event->count += event->weight;
		event->time_enabled++;
		event->time_running++;
	}
	if (machine.churn && thread->retired >= thread->next_churn) {
		statistics.churns++;
		schedule(thread);
	}
}

bool model_rdpmc(struct thread *thread, uint32_t counter, uint64_t *value)
{
	statistics.rdpmc++;
	/* A counter that is someone else's by now still reads as something. */
	*value = random_below(MASK);
	for (const struct event *event = thread->events; event; event = event->next)
		if (event->counting && event->counter == counter)
			*value = (event->count - event->offset) & MASK;
	*value |= random_below(~0ULL) & ~MASK;
	if (!machine.deny_user_reads && !machine.hide_indexes && counter < machine.counters)
		return true;
	statistics.bad_rdpmc++;
	return false;
}

unsigned model_read(const struct event *event, uint64_t *words)
{
	bool group = event->read_format & PERF_FORMAT_GROUP;
	unsigned count = 0;

	statistics.reads++;
	words[count++] = group ? 0 : event->count;
	if (event->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		words[count++] = event->time_enabled;
	if (event->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		words[count++] = event->time_running;
	for (const struct event *member = group && event->thread ? event->thread->events : NULL;
	     member; member = member->next) {
		if (member->leader == event->leader) {
			words[0]++;
			words[count++] = member->count;
		}
	}
	return count;
}
