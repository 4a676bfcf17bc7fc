/* Takes the readings around a call and credits them to its row. Context: hot path, guard held. */
#pragma once

#include "probe/guard.h"
#include "stats/calls.h"
#include "stats/detail.h"

/* Chooses the code that suits the thread's counters as they are now. */
void pms_meter_choose(struct pms_thread *thread);
void pms_meter_switch_off(struct pms_thread *thread);
/* While paused: credits the open calls as if they had returned; a weight of -1 takes that back. */
void pms_meter_settle(struct pms_thread *thread, uint64_t weight);

/* What is the same in every lane of a call that is being credited. */
struct pms_credit {
	const struct pms_call *call;
	const uint64_t *values, *overhead;
	uint64_t *consumed;
	uint64_t outer; /* all ones, or none */
	uint64_t items, descendants, weight;
	bool is_usual; /* a constant: it is outer, and has no items and no detail */
};

/* Returns the self cost in the lane's first column. */
PMS_INLINE uint64_t pms_meter_credit(struct pms_lane_sums *sums, const struct pms_credit *credit,
				     unsigned first, unsigned count)
{
	uint64_t weight = credit->weight, first_self = 0;

#pragma GCC unroll 4
	for (unsigned i = 0, column = first; i < count; i++, column++) {
		const struct pms_mark *mark = &credit->call->marks[column];
		uint64_t elapsed = credit->values[column] - credit->overhead[column] - mark->start;
		uint64_t self = mark->consumed + elapsed - credit->consumed[column];

		credit->consumed[column] += self;
		sums->cells[i].self += weight * self;
		sums->cells[i].total += weight * elapsed & credit->outer;
		first_self = i ? first_self : self;
	}
	sums->measured += weight;
	if (!credit->is_usual) {
		sums->nested += weight & ~credit->outer;
		sums->items += weight * credit->items;
	}
	sums->children += weight * credit->call->children;
	sums->descendants += weight * credit->descendants & credit->outer;
	return first_self;
}

PMS_INLINE void pms_meter_credit_others(struct pms_thread *thread, const struct pms_credit *credit,
					const struct pms_reading *reading,
					const struct pms_row *row, size_t idle_at, uint64_t time)
{
	const struct pms_lane *lane = &thread->counters.setup->layout.lanes[PMS_LANE_SOFTWARE];
	const struct pms_group *group = thread->counters.active;
	const struct pms_call *call = credit->call;
	struct pms_lane_sums *sums;

	thread->missed = !pms_gaps_pair(call->gaps[PMS_HARDWARE], reading->gaps[PMS_HARDWARE]);
	if (!thread->missed &&
	    pms_group_resolves(group,
			       reading->values[1] - thread->overhead[1] - call->marks[1].start,
			       reading->values[1])) {
		sums = pms_row_lane(row, idle_at + thread->hardware_at);
		pms_meter_credit(sums, credit, 1, group->count);
		sums->covered += time;
	}
	if (lane->count && pms_gaps_pair(call->gaps[PMS_SOFTWARE], reading->gaps[PMS_SOFTWARE])) {
		sums = pms_row_lane(row, idle_at + lane->at);
		pms_meter_credit(sums, credit, lane->column, lane->count);
		sums->covered += time;
	}
}

/* In place of a constant number of counters: any mix of sources. */
#define PMS_METER_ANY (~0U)

/* An idle call differs only in where it is added, and in being outer whatever it is inside. */
PMS_INLINE void pms_meter_add(struct pms_thread *thread, struct pms_credit *credit,
			      const struct pms_reading *reading, uint64_t raw_items,
			      unsigned counters)
{
	const struct pms_call *call = credit->call;
	struct pms_row *row = call->row;
	int64_t items = credit->is_usual ? 0 : pms_narrow(&call->hook->items, raw_items);
	uint64_t idle = credit->is_usual ? 0 : -(uint64_t)(items < call->hook->has_items), time;
	size_t idle_at = thread->idle_at & idle;
	uint32_t sequence = row->sequence | 1;

	__atomic_store_n(&row->sequence, sequence, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	row->open = credit->is_usual ? 0 : row->open - 1;
	credit->outer = credit->is_usual ? ~0ULL : -(uint64_t)(row->open == 0) | idle;
	credit->items = items;
	credit->descendants = thread->probes - call->probes;
	time = credit->weight * pms_meter_credit(pms_row_lane(row, idle_at + 1), credit, 0, 1);
	if (counters == PMS_METER_ANY) {
		pms_meter_credit_others(thread, credit, reading, row, idle_at, time);
	} else if (counters && pms_likely(pms_gaps_pair(call->gaps[PMS_HARDWARE],
							reading->gaps[PMS_HARDWARE]))) {
		struct pms_lane_sums *sums = pms_row_lane(row, idle_at + thread->hardware_at);

		pms_meter_credit(sums, credit, 1, counters);
		sums->covered += time;
	}
	if (!credit->is_usual && thread->detailed &&
	    pms_unlikely(pms_detail_add(thread, call, reading->values[0], items, idle)))
		pms_detail_keep(thread, call, items);
	pms_publish(&row->sequence, sequence + 1);
}

PMS_INLINE void pms_meter_pop(struct pms_thread *thread, const struct pms_regs *regs,
			      const struct pms_reading *reading, unsigned counters, bool is_usual)
{
	struct pms_call *call = thread->top;
	struct pms_credit credit = {.call = call,
				    .values = reading->values,
				    .overhead = thread->overhead,
				    .consumed = thread->consumed,
				    .weight = 1,
				    .is_usual = is_usual};
	uint64_t result = -(uint64_t)call->hook->counts_result;

	thread->top = pms_call_below(thread, call);
	thread->top->children++;
	pms_meter_add(thread, &credit, reading,
		      (pms_regs_result(regs) & result) | (call->argument & ~result), counters);
	thread->probes++;
}

typedef void pms_meter_finisher(struct pms_thread *thread, const struct pms_regs *regs);

/* With thread->reading, for any return but the usual. */
PMS_HIDDEN pms_meter_finisher pms_meter_finish_clock;

/* Releases the guard. With a constant number of counters, the reading stays in registers. */
PMS_INLINE void pms_meter_finish(struct pms_thread *thread, const struct pms_regs *regs,
				 const struct pms_reading *reading, unsigned counters,
				 pms_meter_finisher *otherwise)
{
	if (pms_likely(thread->top->usual_frame == pms_regs_frame(regs) && !thread->pending)) {
		pms_meter_pop(thread, regs, reading, counters, true);
		pms_guard_release(thread);
		return;
	}
	if (counters != PMS_METER_ANY) {
#pragma GCC unroll 5
		for (unsigned i = 0; i <= counters; i++)
			thread->reading.values[i] = reading->values[i];
		thread->reading.gaps[PMS_HARDWARE] = reading->gaps[PMS_HARDWARE];
	}
	otherwise(thread, regs);
}

PMS_INLINE void pms_meter_mark(const struct pms_thread *thread, struct pms_call *call,
			       unsigned column, uint64_t value)
{
	call->marks[column].start = value - thread->overhead[column];
}
