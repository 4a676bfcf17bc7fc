#include "model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../unit/random.h"

#define MASK (~0ULL >> (64 - machine.width))

#define SLOTS_COUNTER 0x40000003
#define SHARES_COUNTER 0x20000000
#define SLOTS_WEIGHT 10
#define READ_NS 10

struct machine machine = {.counters = 4, .width = 48, .turn = 20000, .page_limit = ~0U};
struct statistics statistics;
struct thread *threads;

/* The second kind of core has two counters fewer, and no slots. */
static unsigned counters_on(unsigned core)
{
	return machine.counters - 2 * core;
}

static unsigned held_on(unsigned core)
{
	return machine.held + (core ? 0 : machine.held_on_first_kind);
}

/* Any raw code opens, and one that means nothing stays at zero. */
static unsigned raw_weight(uint64_t config)
{
	if ((config & ~0xff00ULL) == 0xc0)
		return 1 + (config >> 8);
	if (config == 0x01a4)
		return SLOTS_WEIGHT;
	return config == 0x02c2 ? 4 : config == 0x02a4 ? 3 : config == 0x019c ? 2 : 0;
}

static bool describe(struct event *event, const struct perf_event_attr *attr)
{
	uint32_t type = attr->type == PERF_TYPE_HARDWARE ? attr->config >> 32 : attr->type;
	uint32_t generic = (uint32_t)attr->config;

	event->core = machine.hybrid && type == SECOND_CORE_TYPE;
	if (attr->type >= UNCORE_TYPES) {
		event->kind = UNCORE;
	} else if (attr->type == PERF_TYPE_HARDWARE) {
		event->kind = generic == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ? BRANCHES : PLAIN;
		event->weight =
			generic == PERF_COUNT_HW_CPU_CYCLES ? 2 + 2 * event->core
			: generic == PERF_COUNT_HW_REF_CPU_CYCLES
				? 3
				: generic == PERF_COUNT_HW_INSTRUCTIONS || event->kind == BRANCHES;
		return event->weight;
	} else if (event->core) {
		event->weight = raw_weight(attr->config);
	} else if (attr->type == PERF_TYPE_RAW) {
		event->kind = attr->config == 0x400		     ? SLOTS
			      : (attr->config & ~0x700ULL) == 0x8000 ? SHARE
								     : PLAIN;
		event->share = attr->config >> 8 & 7;
		event->weight = event->kind == SLOTS ? SLOTS_WEIGHT : raw_weight(attr->config);
	} else {
		return false;
	}
	return true;
}

static unsigned counters_of(const struct event *leader)
{
	unsigned count = 0;

	for (const struct event *event = leader->thread->events; event; event = event->next)
		count += event->leader == leader && event->kind < SLOTS;
	return count;
}

static int check_group(const struct event *event, const struct event *leader)
{
	if (event->kind == SLOTS && machine.lacks_slots)
		return EINVAL;
	if (event->kind == SHARE)
		return leader && leader->kind == SLOTS ? 0 : EINVAL;
	if (leader && (leader->core != event->core ||
		       (event->kind < SLOTS && counters_of(leader) >= counters_on(leader->core))))
		return EINVAL;
	return 0;
}

struct event *model_open(struct thread *thread, const struct perf_event_attr *attr,
			 struct event *leader, int *error)
{
	struct event model = {.thread = thread,
			      .read_format = attr->read_format,
			      .enabled = !attr->disabled,
			      .pinned = attr->pinned,
			      .counts_hypervisor = !attr->exclude_hv,
			      .readable = !machine.deny_user_reads,
			      .process = thread->process,
			      .descriptors = 1},
		     *event;

	*error = machine.open_error	  ? machine.open_error
		 : describe(&model, attr) ? check_group(&model, leader)
					  : ENOENT;
	if (*error || !(event = malloc(sizeof(*event))))
		return NULL;
	*event = model;
	event->leader = leader ? leader : event;
	event->id = ++statistics.opens;
	statistics.first_opens += !thread->events;
	if (machine.migrate_at_open && statistics.opens % machine.migrate_at_open == 0)
		model_migrate(thread);
	return event;
}

static bool is_due(const struct event *event)
{
	return event->enabled && event->leader->enabled && event->kind != UNCORE &&
	       !event->thread->off_pmu && !event->leader->evicted;
}

/* Like the kernel: from the group whose turn it is, until one does not fit. */
static void choose_groups(struct thread *thread)
{
	unsigned room = counters_on(thread->core) - held_on(thread->core), count = 0;
	struct event *leaders[256];

	for (struct event *event = thread->events; event; event = event->next) {
		event->counting = false;
		if (event->leader == event && is_due(event) && event->core == thread->core &&
		    count < 256)
			leaders[count++] = event;
	}
	thread->next_turn = UINT64_MAX;
	for (unsigned i = 0; i < count && thread->next_turn == UINT64_MAX; i++) {
		struct event *leader = leaders[(thread->turn + i) % count];

		leader->counting = counters_of(leader) <= room;
		room -= leader->counting ? counters_of(leader) : 0;
		if (!leader->counting && leader->pinned)
			leader->evicted = true;
		else if (!leader->counting)
			thread->next_turn = thread->retired + machine.turn;
	}
}

static void zero_slots(struct thread *thread)
{
	thread->slots = 0;
	memset(thread->shares, 0, sizeof(thread->shares));
}

static void publish(const struct event *event)
{
	struct perf_event_mmap_page *page = event->page;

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

/* Gives each event a counter and a raw value afresh, as a context switch does. */
static void schedule(struct thread *thread)
{
	/* The kernel gives out the lowest free counters, which matters where kinds of core differ.
	 */
	uint32_t next = machine.hybrid ? held_on(thread->core) : random_below(machine.counters);

	thread->reads_in_turn = 0;
	choose_groups(thread);
	zero_slots(thread);
	for (struct event *event = thread->events; event; event = event->next) {
		/* Raw counts start below zero; with churn, so near it that they soon wrap. */
		uint64_t below = machine.churn ? 1 + random_below(machine.churn) : MASK / 2;

		event->counting = event->leader->counting && is_due(event);
		event->counter = event->kind == SLOTS	? SLOTS_COUNTER
				 : event->kind == SHARE ? SHARES_COUNTER
							: next % machine.counters;
		next += event->counting && event->kind < SLOTS;
		event->offset = (int64_t)(event->count + (event->kind < SLOTS ? below : 0));
		/* The kernel rewrites a page as its event leaves, and not on another kind of core.
		 */
		if ((event->core == thread->core || event->page->index) &&
		    (event->leader == event || !thread->half_off_pmu))
			publish(event);
	}
	thread->next_churn = thread->retired + machine.churn / 2 + random_below(machine.churn + 1);
}

void model_attach(struct event *event)
{
	struct event **link = &event->thread->events;

	while (*link)
		link = &(*link)->next;
	*link = event;
	publish(event);
	schedule(event->thread);
}

void model_enable(struct event *leader, bool enabled)
{
	leader->enabled = enabled;
	if (leader->thread)
		schedule(leader->thread);
}

void model_reset(struct event *event)
{
	event->count = 0;
	model_enable(event, event->enabled);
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
	if (event->thread->next_turn != UINT64_MAX)
		schedule(event->thread);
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
		event->time_enabled += 1000 * STEP_NS;
	thread->off_pmu = off;
	schedule(thread);
}

void model_migrate(struct thread *thread)
{
	thread->core = machine.hybrid && !thread->core;
	schedule(thread);
}

void model_hold_counters(struct thread *thread)
{
	machine.held_on_first_kind = 2;
	schedule(thread);
}

bool model_is_counting(const struct thread *thread)
{
	for (const struct event *event = thread->events; event; event = event->next)
		if (is_due(event))
			return true;
	return false;
}

uint64_t model_undisturbed(const struct thread *thread)
{
	uint64_t next = machine.churn && thread->next_churn < thread->next_turn ? thread->next_churn
										: thread->next_turn;

	return next > thread->retired ? next - thread->retired : 0;
}

static void pass_time(struct thread *thread, uint64_t nanoseconds)
{
	thread->cpu_time += nanoseconds;
	for (struct event *event = thread->events; event; event = event->next) {
		event->time_enabled += is_due(event) ? nanoseconds : 0;
		event->time_running += event->counting ? nanoseconds : 0;
	}
}

static void retire(struct thread *thread, uint64_t nanoseconds)
{
	/* Retiring, bad speculation, front end, back end; and a part of each. */
	static const unsigned shares[2][8] = {{4, 1, 2, 3, 1, 1, 1, 2}, {1, 1, 2, 6, 1, 1, 1, 5}};

	pass_time(thread, nanoseconds);
	thread->retired++;
	thread->slots += SLOTS_WEIGHT;
	for (unsigned i = 0; i < 8; i++)
		thread->shares[i] += shares[thread->stalled][i];
	for (struct event *event = thread->events; event; event = event->next) {
		unsigned weight = event->kind == SHARE	    ? shares[thread->stalled][event->share]
				  : event->kind == BRANCHES ? thread->at_a_branch
							    : event->weight;

		if (!event->counting)
			continue;
		statistics.wraps += event->offset > (int64_t)event->count &&
				    event->offset <= (int64_t)(event->count + weight);
		event->count += weight;
	}
	if (thread->retired >= thread->next_turn) {
		thread->turn++;
		schedule(thread);
	} else if (machine.churn && thread->retired >= thread->next_churn) {
		statistics.churns++;
		schedule(thread);
	}
}

void model_retire(struct thread *thread)
{
	retire(thread, STEP_NS);
}

/* On arm64, an event without exclude_hv also counts what the hypervisor does. */
static void retire_read(struct thread *thread)
{
	for (struct event *event = thread->events; event && machine.trap_ns; event = event->next)
		if (event->counting && event->counts_hypervisor)
			event->count += 500 + random_below(500);
	if (++thread->reads_in_turn == machine.turn_reads && thread->next_turn != UINT64_MAX)
		thread->next_turn = 0;
	retire(thread, READ_NS + machine.trap_ns);
}

static uint64_t shares_register(const struct thread *thread)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < 8 && thread->slots; i++)
		value |= (thread->shares[i] * 255 + thread->slots / 2) / thread->slots << 8 * i;
	return value;
}

bool model_rdpmc(struct thread *thread, uint32_t counter, uint64_t *value)
{
	statistics.rdpmc++;
	if (thread->migrates_at_read)
		model_migrate(thread);
	thread->migrates_at_read = false;
	/* A counter that is someone else's by now still reads as something. */
	*value = random_below(MASK);
	for (const struct event *event = thread->events; event; event = event->next)
		if (event->counting && event->counter == counter)
			*value = event->kind == SLOTS && event->leader == event
					 ? thread->slots
					 : (event->count - event->offset) & MASK;
	*value |= random_below(~0ULL) & ~MASK;
	if (counter == SHARES_COUNTER)
		*value = shares_register(thread);
	if (!machine.deny_user_reads && !machine.hide_indexes &&
	    (counter < counters_on(thread->core) ||
	     (!thread->core && (counter == SLOTS_COUNTER || counter == SHARES_COUNTER)))) {
		retire_read(thread);
		return true;
	}
	statistics.bad_rdpmc++;
	return false;
}

unsigned model_read(struct event *event, uint64_t *words)
{
	bool group = event->read_format & PERF_FORMAT_GROUP;
	unsigned count = 0;

	statistics.reads++;
	if (event->evicted)
		return 0;
	if (event->kind == UNCORE) {
		event->count += 1000;
		event->time_running = event->time_enabled += 1000000;
	}
	/* Without touching the page. */
	if (event->kind == SLOTS && event->thread && event->next && event->next->kind == SHARE)
		zero_slots(event->thread);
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
