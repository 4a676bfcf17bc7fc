#include "thread/slow_section.h"

#include "rt/sys.h"
#include "thread/readings.h"

void pms_slow_section_begin(struct pms_slow_section *section, struct pms_thread *stand_in,
			    bool pauses)
{
	struct pms_thread *thread;

	section->signal_mask = pms_sys_block_signals();
	thread = pms_thread_existing();
	section->self = pms_self;
	section->has_state = thread;
	section->pauses = thread && pauses;
	pms_self = stand_in;
	if (section->pauses)
		pms_readings_pause(thread);
}

void pms_slow_section_begin_muted(struct pms_slow_section *section)
{
	pms_slow_section_begin(section, &pms_thread_muted, !pms_self->guard);
}

void pms_slow_section_end(const struct pms_slow_section *section)
{
	if (section->pauses)
		pms_readings_resume(section->self);
	pms_self = section->self;
	pms_sys_restore_signals(section->signal_mask);
}
