#include "probe/update.h"

#include <sys/prctl.h>

#include "config/glob.h"
#include "probe/multiplex.h"
#include "probe/nesting.h"
#include "probe/sampling.h"
#include "rt/sys.h"
#include "thread/lent_stack.h"
#include "thread/readings.h"
#include "thread/slow_section.h"
#include "thread/thread.h"
#include "thread/totals.h"
#include "thread/traces.h"
#include "thread/untimed.h"
#include "unwind/walk.h"

static void close_counters(struct pms_thread *thread)
{
	pms_totals_end(thread);
	pms_counters_close(&thread->cold->counters);
	pms_multiplex_stop(thread);
	pms_mode_follow_slots(thread);
}

/*
 * Open calls and rows belong to the setup that they began under. So does the sampling, which each
 * `pmshim attach` chooses anew.
 */
static void leave_setup(struct pms_thread *thread)
{
	pms_readings_cancel_pause(thread);
	pms_untimed_drop_all(thread, PMS_UNTIMED_EVENTS_CHANGED);
	pms_index_clear(&thread->index);
	pms_sampling_begin(thread);
}

/* The log stays as it is if the thread's open calls do. */
static bool prepare_log(struct pms_thread *thread, const struct pms_setup *before)
{
	const struct pms_setup *setup = thread->cold->counters.setup;

	if (!setup || (setup == before && !thread->mode.stopped))
		return setup;
	thread->log.costs = setup->costs;
	return pms_log_begin(&thread->log, &thread->cold->pool,
			     setup->keeps_log ? setup->columns : 0);
}

void pms_update_counters(struct pms_thread *thread, bool stopped)
{
	struct pms_counters *counters = &thread->cold->counters;
	const struct pms_setup *before = counters->setup;

	if (before)
		pms_totals_publish(thread, true);
	pms_traces_set_threshold(thread);
	if (before && !stopped && !thread->mode.stopped && !pms_counters_are_outdated(counters))
		return;
	close_counters(thread);
	if (!stopped && !(pms_counters_open(counters) && prepare_log(thread, before) &&
			  pms_index_reserve_slot(&thread->index, &thread->cold->pool, 0))) {
		pms_rows_out_of_memory();
		close_counters(thread);
		stopped = true;
	}
	thread->mode.stopped = stopped;
	if (stopped || !before || counters->setup != before)
		leave_setup(thread);
	if (stopped || !counters->setup->choice->timed || !pms_clock_is_readable())
		return;
	pms_multiplex_start(thread);
	pms_traces_set_threshold(thread);
	pms_mode_follow_slots(thread);
	pms_overhead_take_pending(&thread->overhead);
	pms_totals_begin(thread);
}

/* A thread's name is looked at again whenever the program sets one. */
static bool is_wanted(void)
{
	const char *wanted = pms_settings.values[PMS_SET_THREADS];
	char name[16] = "";

	if (wanted)
		pms_sys(SYS_prctl, PR_GET_NAME, name);
	return !wanted || pms_glob_match(wanted, name);
}

static void obey_request(void *unused)
{
	const struct pms_request *request = pms_live_take_request();

	(void)unused;
	if (request && pms_setup_choose(&request->list))
		pms_header->bundle = pms_process_add_text(request->bundle);
}

static void catch_up(struct pms_thread *thread)
{
	pms_mode_enter_epoch(thread);
	if (pms_load(&pms_header->control.request_serial))
		pms_thread_call_on_work_stack(obey_request, NULL);
	pms_sys(SYS_prctl, PR_GET_NAME, thread->cold->registry.record->name);
	pms_update_counters(thread, pms_load(&pms_header->control.stopped) || !is_wanted());
	pms_clock_publish(pms_header);
	pms_walk_forget(thread->cold->walker);
}

static struct pms_thread *create(void)
{
	struct pms_thread *thread = pms_thread_create();

	if (thread)
		pms_nesting_begin(thread);
	return thread;
}

struct pms_thread *pms_update_thread(void)
{
	struct pms_thread *thread = pms_thread_existing();
	struct pms_slow_section section;

	if (thread && thread->cold->is_for_calibration)
		return thread;
	if (pms_self == &pms_thread_counting || pms_load(&pms_process.stopped)) {
		if (thread && !thread->guard && !thread->cold->totals.is_final)
			pms_totals_conclude(thread);
		return NULL;
	}
	if (pms_process_is_borrowed())
		return thread;

	pms_slow_section_begin(&section, &pms_thread_counting, thread && !thread->guard);
	/* A signal handler may have created the state meanwhile. */
	thread = section.has_state ? section.self : create();
	if (thread) {
		/* A probe that a signal has interrupted is still using the counters. */
		if (!thread->guard)
			catch_up(thread);
		pms_lent_stack_review();
		section.self = thread;
	}
	pms_slow_section_end(&section);
	return thread;
}
