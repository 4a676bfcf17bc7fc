#include "thread/slow_section.h"

#include "rt/sys.h"
#include "thread/overhead.h"

void pms_detour_begin(struct pms_detour *detour, struct pms_thread *stand_in, bool owns_calls)
{
	struct pms_thread *thread;

	detour->mask = pms_sys_block_signals();
	thread = pms_thread_existing();
	detour->self = pms_self;
	detour->valid = thread;
	detour->pauses = thread && owns_calls;
	pms_self = stand_in;
	if (detour->pauses)
		pms_debt_pause(thread);
}

void pms_detour_begin_muted(struct pms_detour *detour)
{
	pms_detour_begin(detour, &pms_thread_muted, !pms_self->guard);
}

void pms_detour_end(const struct pms_detour *detour)
{
	if (detour->pauses)
		pms_debt_resume(detour->self);
	pms_self = detour->self;
	pms_sys_restore_signals(detour->mask);
}
