#include "machine/trial.h"

#include "counters/schedule.h"
#include "machine/system.h"
#include "rt/sys.h"

void trial_run(const struct pms_event_list *list, const char **problems)
{
	static struct pms_schedule schedule;
	uint64_t mask = pms_sys_block_signals();
	struct system_counts system;

	pms_schedule_make(&schedule, list);
	pms_sys_restore_signals(mask);
	system_start(&system, list);
	system_stop(&system);
	for (unsigned i = 0; i < list->count; i++) {
		const struct pms_event *event = &list->events[i];

		if (!event->problem && event->code.scope == PMS_SCOPE_SYSTEM)
			problems[i] =
				system.problems[i] == system_never_ran ? NULL : system.problems[i];
		else
			problems[i] = schedule.fates[i].source ? NULL : schedule.fates[i].reason;
	}
	system_free(&system);
}
