#include "thread/slow_section.h"

#include "rt/sys.h"
#include "thread/overhead.h"

void pms_slow_section_begin(struct pms_slow_section *section, struct pms_thread *stand_in,
			    bool owns_calls)
{
	struct pms_thread *thread;

	section->mask = pms_sys_block_signals();
	thread = pms_thread_existing();
	section->self = pms_self;
	section->valid = thread;
	section->pauses = thread && owns_calls;
	pms_self = stand_in;
	if (section->pauses)
		pms_overhead_pause(thread);
}

void pms_slow_section_begin_muted(struct pms_slow_section *section)
{
	pms_slow_section_begin(section, &pms_thread_muted, !pms_self->guard);
}

void pms_slow_section_end(const struct pms_slow_section *section)
{
	if (section->pauses)
		pms_overhead_resume(section->self);
	pms_self = section->self;
	pms_sys_restore_signals(section->mask);
}
