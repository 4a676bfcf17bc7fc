#include "record/detour.h"

#include "record/calls.h"
#include "rt/sys.h"

void pms_detour_begin(struct pms_detour *detour, struct pms_thread *stand_in, bool owns_calls)
{
	struct pms_thread *thread;

	detour->mask = pms_sys_block_signals();
	thread = pms_thread_existing();
	detour->self = pms_self;
	detour->valid = thread;
	detour->measuring = thread && owns_calls && thread->top != thread->bottom;
	pms_self = stand_in;
	if (detour->measuring)
		pms_counters_read_after(&thread->counters, thread->detour_start);
}

void pms_detour_begin_muted(struct pms_detour *detour)
{
	pms_detour_begin(detour, &pms_thread_muted, !pms_self->guard);
}

static void take_out(struct pms_thread *thread)
{
	pms_counters_read_before(&thread->counters, thread->readings);
	for (struct pms_call *call = thread->top; call != thread->bottom;
	     call = pms_call_below(thread, call)) {
		for (unsigned i = 0; i < thread->columns; i++) {
			const struct pms_reading *from = &thread->detour_start[i];
			const struct pms_reading *to = &thread->readings[i];

			call->marks[i].start += to->value - from->value;
			if (from->gap != to->gap || to->gap == PMS_UNREAD)
				call->marks[i].gap = PMS_UNREAD;
		}
	}
}

void pms_detour_end(const struct pms_detour *detour)
{
	if (detour->measuring)
		take_out(detour->self);
	pms_self = detour->self;
	pms_sys_restore_signals(detour->mask);
}
