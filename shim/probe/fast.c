/*
 * Each step here has a cost in enum pms_cost, which is right only while the step has one length. So
 * conditions are gathered into one branch, and choices are made without any.
 *
 * The trampolines save only some registers. This file is compiled not to touch the others, and
 * calls code in other files only through pms_call_outside().
 */
#include "probe/fast.h"

#include "probe/multiplex.h"
#include "probe/sampling.h"
#include "thread/readings.h"

/* Under a debugger that steps the thread, the perf pages change at every instruction. */
#define MOST_REREADS 2

PMS_INLINE struct pms_call *enter_slowly(struct pms_thread *thread, struct pms_probe *probe,
					 uintptr_t frame, pms_entry_path slow_path)
{
	return (struct pms_call *)pms_call_outside(slow_path, thread, probe, frame);
}

/*
 * This charges the calls that were only counted, tries the second place for the call site, looks
 * further for the top call's return address, and recognizes a tail call from the top call.
 */
struct pms_call *pms_fast_recheck(struct pms_thread *thread, struct pms_probe *probe,
				  uintptr_t frame, struct pms_row *row)
{
	struct pms_overhead *overhead = &thread->overhead;
	const struct pms_call *top = thread->calls.top;
	const struct pms_regs *regs = pms_regs_at(frame);
	uintptr_t return_address = pms_regs_return_address(regs);
	size_t home = pms_site_home(return_address);
	size_t site = pms_arch_select(pms_load(&pms_sites[home]) ^ return_address, home,
				      pms_site_second(return_address));
	uintptr_t fits = pms_select(pms_fast_fits_under_top(thread, frame), UINTPTR_MAX, 0);
	struct pms_frame_walk walk = pms_arch_seek_caller(
		regs, pms_fast_top_as_caller(thread, thread->window.readable & fits));
	uint64_t doubts = (pms_load(&pms_sites[site]) ^ return_address) | ~fits | walk.doubt;
	/* All ones for a tail call. */
	uintptr_t tail = pms_arch_select(
		(top->frame ^ frame) | (top->return_address ^ return_address), fits, 0);
	int64_t counted = pms_overhead_take_pending(overhead);
	unsigned i = 0;

	do {
		const struct pms_costs *costs = overhead->costs;
		int64_t step = PMS_ARCH_WALK_STEP_PLAIN * costs->of[PMS_COST_PLAIN][i] +
			       costs->of[PMS_COST_JUMP][i];

		pms_overhead_add(overhead, i,
				 costs->of[PMS_COST_RECHECK][i] +
					 counted * costs->of[PMS_COST_COUNTED][i] +
					 (costs->of[PMS_COST_TAIL_ENTRY][i] & (int64_t)tail) +
					 (int64_t)walk.further_steps * step);
	} while (++i < overhead->columns);
	if (pms_any_of(doubts & ~tail))
		return enter_slowly(thread, probe, frame, pms_entry_measure);
	return pms_fast_prepare(
		thread, probe, frame, row,
		pms_arch_select(tail, pms_site_return_address(site), return_address),
		(union pms_call_traits){.flags = PMS_CALL_IS_TAIL}.any & tail);
}

/*
 * These two call each other for each load, so that every load adds the same instructions. The items
 * are kept in the call that may open.
 */
/* NOLINTBEGIN(misc-no-recursion): a key has only a few loads. */
static struct pms_row *follow_load(struct pms_thread *thread, const struct pms_quick_key *quick,
				   size_t loads_done, uint64_t key);

/* Gives NULL if the row is not in the cache, or if it is time for sampling to review it. */
static PMS_NOINLINE struct pms_row *find_after_loads(struct pms_thread *thread,
						     const struct pms_quick_key *quick,
						     size_t loads_done, uint64_t key)
{
	struct pms_row *row;

	if (pms_unlikely(loads_done != quick->load_count))
		return follow_load(thread, quick, loads_done, key);
	key = ((key & quick->key_mask) ^ quick->key_sign) - quick->key_sign;
	row = pms_index_find(&thread->index, quick->hook,
			     thread->calls.top->row->self & quick->parent_mask, key);
	if (pms_unlikely(pms_settings.sample_auto) && row && pms_sampling_review_is_due(row))
		return NULL;
	return row;
}

/* Gives NULL at a pointer that is not yet known to be good. */
static PMS_NOINLINE struct pms_row *follow_load(struct pms_thread *thread,
						const struct pms_quick_key *quick,
						size_t loads_done, uint64_t key)
{
	const struct pms_quick_load *load = &quick->loads[loads_done];
	struct pms_call *call = pms_call_above(&thread->calls, thread->calls.top);
	uint64_t values[2] = {key, call->argument};
	uint64_t *value = &values[load->is_for_items];

	if (pms_unlikely(!*value || pms_peek(*value + load->offset, load->size, value, false)))
		return NULL;
	call->argument = values[1];
	pms_overhead_charge(&thread->overhead, thread->overhead.columns, PMS_COST_LOAD, 1);
	return find_after_loads(thread, quick, loads_done + 1, values[0]);
}
/* NOLINTEND(misc-no-recursion) */

/* Returns the argument that the key starts from. */
PMS_INLINE uint64_t read_arguments(struct pms_thread *thread, const struct pms_quick_key *quick,
				   uintptr_t frame)
{
	const struct pms_regs *regs = pms_regs_at(frame);

	pms_call_above(&thread->calls, thread->calls.top)->argument =
		pms_regs_argument(regs, quick->items_argument);
	return pms_regs_argument(regs, quick->key_argument);
}

PMS_INLINE struct pms_row *find_by_key(struct pms_thread *thread, const struct pms_scope *scope,
				       uintptr_t frame)
{
	return find_after_loads(thread, &scope->quick, 0,
				read_arguments(thread, &scope->quick, frame));
}

/* For a call that is not measured and whose row is not in a slot. */
static PMS_NOINLINE void count_by_key(struct pms_thread *thread, struct pms_probe *probe,
				      uintptr_t frame)
{
	struct pms_row *row = NULL;

	/* A row on a call path depends on the top call, which must be plainly still running. */
	if (probe->kind == PMS_PROBE_KEYED &&
	    (!probe->scope->quick.parent_mask || !pms_calls_any_open(&thread->calls) ||
	     (pms_fast_fits_under_top(thread, frame) &&
	      !pms_arch_doubt_caller(pms_regs_at(frame),
				     pms_fast_top_as_caller(thread, thread->window.readable)))))
		row = find_by_key(thread, probe->scope, frame);
	if (!row) {
		enter_slowly(thread, probe, frame, pms_entry_count);
		return;
	}
	pms_overhead_charge(&thread->overhead, thread->overhead.columns, PMS_COST_COUNTED_BY_KEY,
			    1);
	pms_arch_increment(&row->calls);
	pms_guard_release(thread);
}

struct pms_call *pms_fast_count(struct pms_thread *thread, struct pms_probe *probe, uintptr_t frame)
{
	if (!pms_fast_take_guard(thread, frame))
		return enter_slowly(thread, probe, frame, pms_entry_unready);
	if (!probe->scope || probe->scope->slot != PMS_NO_SLOT || thread->mode.stopped ||
	    probe->action || --thread->sampler.counted_countdown < 0)
		return enter_slowly(thread, probe, frame, pms_entry_choose);
	count_by_key(thread, probe, frame);
	return NULL;
}

static PMS_NOINLINE struct pms_row *
find_row_in_open_call(struct pms_thread *thread, const struct pms_probe *probe, uintptr_t frame)
{
	pms_overhead_charge(&thread->overhead, thread->overhead.columns, PMS_COST_KEYED, 1);
	return find_by_key(thread, probe->scope, frame);
}

/* For a row that is not in the first of its two places in the cache. */
static PMS_NOINLINE struct pms_row *
find_in_either_way(struct pms_thread *thread, const struct pms_quick_key *quick, uint64_t key)
{
	return quick->hook == PMS_NO_HOOK ? NULL
					  : find_after_loads(thread, quick, quick->load_count, key);
}

/*
 * The next three functions serve an outermost call. No open call is measuring them, so their length
 * may vary.
 */
PMS_INLINE struct pms_row *find_outermost_by_key(struct pms_thread *thread,
						 const struct pms_quick_key *quick, uint64_t key)
{
	const struct pms_row_index *index = &thread->index;
	uint64_t narrow = ((key & quick->key_mask) ^ quick->key_sign) - quick->key_sign;
	struct pms_row *row = index->cache[pms_index_hash(quick->seed, narrow) & index->cache_mask];

	if (pms_likely(row->key == narrow && !pms_row_differs(row, quick->hook, 0, row->key) &&
		       !pms_settings.sample_auto))
		return row;
	return find_in_either_way(thread, quick, narrow);
}

static PMS_NOINLINE struct pms_row *
load_and_find_outermost(struct pms_thread *thread, const struct pms_quick_key *quick, uint64_t key)
{
	uint64_t *items = &pms_call_above(&thread->calls, thread->calls.top)->argument;

	for (const struct pms_quick_load *load = quick->loads;
	     load < quick->loads + quick->load_count; load++) {
		uint64_t value = load->is_for_items ? *items : key;

		if (pms_unlikely(!value ||
				 pms_peek(value + load->offset, load->size, &value, false)))
			return NULL;
		if (load->is_for_items)
			*items = value;
		else
			key = value;
	}
	return find_outermost_by_key(thread, quick, key);
}

PMS_INLINE struct pms_row *find_outermost(struct pms_thread *thread, const struct pms_probe *probe,
					  uintptr_t frame)
{
	const struct pms_quick_key *quick = &probe->scope->quick;
	uint64_t key = read_arguments(thread, quick, frame);

	return quick->load_count ? load_and_find_outermost(thread, quick, key)
				 : find_outermost_by_key(thread, quick, key);
}

/* No call is open when sampling has to choose, so none of this is in any reading. */
static PMS_NOINLINE struct pms_row *find_row_if_sampled(struct pms_thread *thread,
							struct pms_probe *probe, uintptr_t frame)
{
	struct pms_row *row;

	if (pms_sampling_measures(thread, probe, frame))
		return find_outermost(thread, probe, frame);
	if (probe->slot < thread->index.slot_count && (row = thread->index.slots[probe->slot])) {
		pms_arch_increment(&row->calls);
		thread->overhead.pending_calls++;
		pms_guard_release(thread);
	} else {
		count_by_key(thread, probe, frame);
	}
	return (struct pms_row *)PMS_ONLY_COUNTED;
}

struct pms_row *pms_fast_find_row(struct pms_thread *thread, struct pms_probe *probe,
				  uintptr_t frame)
{
	if (pms_calls_any_open(&thread->calls))
		return find_row_in_open_call(thread, probe, frame);
	if (pms_unlikely(thread->sampler.period > 1))
		return find_row_if_sampled(thread, probe, frame);
	return find_outermost(thread, probe, frame);
}

/* `stage` tells a call's entry from its return. */
PMS_INLINE bool may_reread(struct pms_thread *thread, const struct pms_call *call, unsigned stage)
{
	struct pms_retries *retries = &thread->cold->retries;
	uintptr_t id = (uintptr_t)call + (uintptr_t)call->row + (call->row->calls << 32) + stage;

	retries->in_this_probe = pms_select(id == retries->probe_id, retries->in_this_probe, 0) + 1;
	retries->probe_id = id;
	return retries->in_this_probe <= MOST_REREADS;
}

/* The charge comes first, so that a page has the least time in which to change again. */
PMS_INLINE bool refill_cache(struct pms_thread *thread)
{
	pms_overhead_charge(&thread->overhead, 1 + thread->shape.hardware_count, PMS_COST_REREAD,
			    1);
	return pms_readings_fill_cache(thread, thread->shape.hardware_count);
}

bool pms_fast_refresh_at_entry(struct pms_thread *thread, struct pms_call *call)
{
	thread->cold->retries.at_entries++;
	if (pms_unlikely(!may_reread(thread, call, 0))) {
		call->traits.missed |= 1U << PMS_HARDWARE;
		return false;
	}
	if (!refill_cache(thread))
		pms_call_outside(pms_multiplex_switch, thread, 0, 0);
	return true;
}

bool pms_fast_refresh_at_return(struct pms_thread *thread, uintptr_t frame)
{
	thread->cold->retries.at_returns++;
	if (pms_likely(may_reread(thread, thread->calls.top, 1) && refill_cache(thread)))
		return true;
	pms_call_outside(pms_return_without_counters, thread, frame, 0);
	return false;
}

PMS_INLINE void return_at_length(struct pms_thread *thread, uintptr_t frame, unsigned count,
				 bool keeps_log)
{
	pms_return_path *rest = pms_return_quickly(thread, frame, count, 0, 1 + count, keeps_log);

	if (pms_unlikely(rest))
		pms_call_outside(rest, thread, frame, 0);
}

/* In a thread that keeps a log, this is the usual return. */
PMS_INLINE void return_and_log(struct pms_thread *thread, uintptr_t frame, unsigned count,
			       pms_return_path *long_return)
{
	struct pms_call *call = thread->calls.top;
	struct pms_credit credit;
	bool needs_follow_up;

	if (pms_any_of(pms_fast_doubt_return(thread, frame))) {
		long_return(thread, frame);
		return;
	}
	credit = pms_fast_close_usual(thread, call, thread->reading, count);
	needs_follow_up = pms_log_add(&thread->log, &thread->calls, &credit, 1 + count);
	if (pms_unlikely(needs_follow_up))
		pms_call_outside(pms_return_following_up, thread, frame, 0);
	else
		pms_guard_release(thread);
}

#define DEFINE_RETURNS(count)                                                                      \
	static void long_return_##count(struct pms_thread *thread, uintptr_t frame)                \
	{                                                                                          \
		return_at_length(thread, frame, count, false);                                     \
	}                                                                                          \
	static PMS_NOINLINE void long_logged_return_##count(struct pms_thread *thread,             \
							    uintptr_t frame)                       \
	{                                                                                          \
		return_at_length(thread, frame, count, true);                                      \
	}                                                                                          \
	static void logged_return_##count(struct pms_thread *thread, uintptr_t frame)              \
	{                                                                                          \
		return_and_log(thread, frame, count, long_logged_return_##count);                  \
	}

DEFINE_RETURNS(0)
DEFINE_RETURNS(1)
DEFINE_RETURNS(2)
DEFINE_RETURNS(3)
DEFINE_RETURNS(4)

pms_return_path *const pms_fast_long_returns[] = {long_return_0, long_return_1, long_return_2,
						  long_return_3, long_return_4};
pms_return_path *const pms_fast_logged_returns[] = {
	logged_return_0, logged_return_1, logged_return_2, logged_return_3, logged_return_4};
