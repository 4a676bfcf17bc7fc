#include "thread/traces.h"

#include <time.h>

#include "rt/sys.h"
#include "segment/trace.h"
#include "thread/slow_section.h"

/* The last call of the log, with those inside it. */
struct slow_call {
	size_t first, last;
	uint64_t start, time;
};

static struct pms_trace *trace_at(unsigned index)
{
	return pms_trace_at(&pms_arena, pms_header, index);
}

/* The index of an unused trace, or else of the shortest. */
static unsigned find_shortest(uint64_t *time)
{
	unsigned shortest = 0;

	*time = UINT64_MAX;
	for (unsigned i = 0; i < PMS_TRACES_MAX && *time; i++) {
		const struct pms_trace *trace = trace_at(i);

		if (!trace || trace->time < *time) {
			*time = trace ? trace->time : 0;
			shortest = i;
		}
	}
	return shortest;
}

void pms_traces_set_threshold(struct pms_thread *thread)
{
	uint64_t shortest;

	if (!thread->log.first)
		return;
	find_shortest(&shortest);
	thread->log.threshold = PMS_MAX(pms_clock_span_of(pms_setup_slower_than()), shortest);
}

static uint64_t count_listed(const struct pms_log *log, const struct slow_call *slow,
			     bool *has_sums)
{
	uint64_t count = 0;

	for (size_t i = slow->first; i < slow->last; i++) {
		const struct pms_log_entry *entry = pms_log_at(log, i);

		count += entry->tag.is_sum ? entry->count : 1;
		*has_sums |= entry->tag.is_sum;
	}
	return count;
}

static struct pms_trace *trace_inside(const struct pms_thread *thread, const struct slow_call *slow,
				      unsigned index)
{
	struct pms_trace *trace = trace_at(index);

	if (trace && trace->tid == thread->cold->registry.tid && trace->last_reading > slow->start)
		return trace;
	return NULL;
}

/*
 * A slow request has a slow call inside it, and the two are one trace. But a server's loop is slow
 * too, and must not take the place of its requests. So the traces inside are kept, unless this one
 * has all their calls, or is mostly the only one of them.
 */
static void forget_traces_inside(const struct pms_thread *thread, const struct slow_call *slow,
				 bool is_whole)
{
	uint64_t count = 0, time = 0;
	struct pms_trace *trace;

	for (unsigned i = 0; i < PMS_TRACES_MAX; i++) {
		if ((trace = trace_inside(thread, slow, i))) {
			count++;
			time += trace->time;
		}
	}
	if (!is_whole && (count > 1 || time < slow->time / 2))
		return;
	for (unsigned i = 0; i < PMS_TRACES_MAX; i++)
		if ((trace = trace_inside(thread, slow, i)))
			trace->ended_ns = 0;
}

static void copy_call(const struct pms_thread *thread, const struct slow_call *slow,
		      const struct pms_log_entry *entry, struct pms_traced_call *call)
{
	const struct pms_log *log = &thread->log;
	const struct pms_schedule *schedule = &thread->cold->counters.setup->choice->schedule;
	union pms_log_tag tag = entry->tag;

	*call = (struct pms_traced_call){
		.row = tag.is_sum ? 0 : entry->row->self,
		.hook = tag.is_sum ? entry->hook : entry->row->hook,
		.count = tag.is_sum ? entry->count : 1,
		.after = PMS_MAX((int64_t)(entry->start - slow->start), 0),
		.depth = (tag.place - pms_log_at(log, slow->last)->tag.place) /
			 thread->calls.call_size};
	if (!(tag.missed & 1U << PMS_HARDWARE) && tag.lane >= PMS_LANE_HARDWARE &&
	    !schedule->groups[tag.lane - PMS_LANE_HARDWARE].has_shares)
		call->lanes[PMS_HARDWARE] = tag.lane;
	if (!(tag.missed & 1U << PMS_SOFTWARE) && thread->shape.software_count)
		call->lanes[PMS_SOFTWARE] = PMS_LANE_SOFTWARE;
	for (unsigned i = 0; i < log->columns; i++)
		call->cells[i] = pms_log_cost(log, entry, i);
}

static void write_trace(const struct pms_thread *thread, const struct slow_call *slow,
			uint64_t unlisted, struct pms_trace *trace)
{
	const struct pms_log *log = &thread->log;
	uint32_t sequence = trace->sequence | 1;

	pms_publish(&trace->sequence, sequence);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*trace = (struct pms_trace){.sequence = sequence,
				    .setup = thread->cold->counters.setup->ref,
				    .tid = thread->cold->registry.tid,
				    .call_count = slow->last - slow->first + 1,
				    .columns = log->columns,
				    .ended_ns = pms_sys_clock_ns(CLOCK_REALTIME),
				    .time = slow->time,
				    .last_reading = thread->reading[0],
				    .unlisted = unlisted};
	for (size_t i = slow->first; i <= slow->last; i++)
		copy_call(thread, slow, pms_log_at(log, i),
			  pms_trace_call(trace, log->columns, i - slow->first));
	pms_publish(&trace->sequence, sequence + 1);
}

/* Under the arena lock. */
static void keep(struct pms_thread *thread, struct slow_call slow)
{
	struct pms_log *log = &thread->log;
	uint64_t unlisted = pms_log_at(log, slow.last)->descendants, shortest;
	uint32_t place = pms_log_at(log, slow.last)->tag.place;
	struct pms_trace *trace;
	bool has_sums = false;
	pms_ref *ref;

	while (slow.first && pms_log_at(log, slow.first - 1)->tag.place > place)
		slow.first--;
	if (slow.first < slow.last && unlisted >= pms_trace_capacity(log->columns)) {
		pms_log_shorten(log, slow.first, slow.last, pms_trace_capacity(log->columns) - 1);
		slow.last = pms_log_length(log) - 1;
	}
	unlisted -= PMS_MIN(unlisted, count_listed(log, &slow, &has_sums));
	forget_traces_inside(thread, &slow, !has_sums && !unlisted);
	ref = &pms_header->traces[find_shortest(&shortest)];
	if (slow.time <= shortest)
		return;
	if (!*ref)
		pms_publish(ref, pms_arena_take_for_row(&pms_arena, PMS_TRACE_SIZE));
	trace = pms_arena_at(&pms_arena, *ref, PMS_TRACE_SIZE);
	if (trace)
		write_trace(thread, &slow, unlisted, trace);
	else
		pms_rows_out_of_memory();
}

static void keep_if_slow(struct pms_thread *thread)
{
	struct pms_log *log = &thread->log;
	size_t last = pms_log_length(log) - 1;
	const struct pms_log_entry *entry = pms_log_at(log, last);
	struct slow_call slow = {last, last, entry->start, pms_log_cost(log, entry, 0).total};
	const struct pms_hook_record *hook =
		pms_arena_at(&pms_arena, entry->row->hook, sizeof(*hook));
	struct pms_slow_section section;

	if (slow.time <= log->threshold || !hook || !hook->slower_than)
		return;
	pms_slow_section_begin(&section, &pms_thread_counting, false);
	pms_lock(&pms_process.arena_lock);
	if (slow.time > pms_clock_span_of(hook->slower_than))
		keep(thread, slow);
	pms_traces_set_threshold(thread);
	pms_unlock(&pms_process.arena_lock);
	pms_slow_section_end(&section);
}

void pms_traces_follow_up(struct pms_thread *thread)
{
	struct pms_log *log = &thread->log;

	if (log->next == log->first)
		return;
	keep_if_slow(thread);
	if (!pms_calls_any_open(&thread->calls))
		pms_log_clear(log);
	else if (log->next == log->end)
		pms_log_make_room(log);
}
