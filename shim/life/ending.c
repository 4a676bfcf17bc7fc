#include "life/ending.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "life/hold.h"
#include "life/output.h"
#include "modules/loader.h"
#include "modules/modules.h"
#include "probe/nesting.h"
#include "probe/return.h"
#include "rt/file.h"
#include "rt/stack.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/report.h"
#include "thread/registry.h"
#include "thread/slow_section.h"
#include "thread/totals.h"

#define STACK_SIZE (160 * PMS_KIB)
#define MAPS_SIZE PMS_MIB
#define DYING_WAIT_STEPS 10
#define DYING_STEP_US 100000

struct ending {
	const char *how;
	enum pms_finality finality;
	struct pms_slow_section section;
	uintptr_t here;
	int owner;
	bool is_left; /* the figures are only made final */
};

/*
 * Reports are written on this stack, because the process may end on a small signal stack, or on a
 * stack that has just overflowed.
 */
static struct pms_stack stack;
static uint64_t first_fork_generation;
/* False after an attach: the program's destructors may then follow ours, and need their threads. */
static bool is_last_to_exit;

static bool is_final(const struct ending *ending)
{
	return ending->finality >= PMS_ENDING_FINAL;
}

static bool has_library(int pid)
{
	char path[32], *maps = pms_sys_map(MAPS_SIZE);
	bool found;

	pms_format(path, sizeof(path), "/proc/%d/maps", pid);
	found = maps && pms_file_read(path, maps, MAPS_SIZE) > 0 && strstr(maps, "/libpmshim.so");
	pms_sys_unmap(maps, MAPS_SIZE);
	return found;
}

/* Whether this is the process that the user started, and not a descendant of it. */
static bool is_first_process(void)
{
	if (pms_process.fork_generation != first_fork_generation)
		return false;
	if (pms_settings.run_pid)
		return pms_settings.run_pid == (uint64_t)pms_header->parent;
	return pms_sys(SYS_getppid) == pms_header->parent && !has_library(pms_header->parent);
}

/*
 * A process that made no hooked calls writes no report. The exception is the first process, after
 * its last exec: its report tells the user what was hooked.
 */
static bool worth_reporting(const struct ending *ending)
{
	return pms_report_has_calls(&pms_arena) || pms_output_exists() ||
	       (strcmp(ending->how, "exec") != 0 && is_first_process() &&
		!pms_output_exists_from_before());
}

static void conclude_modules(void *data)
{
	const struct ending *ending = data;

	/* Under `pmshim run`, the tool prints the warnings once for all processes. */
	pms_modules_prepare_report(pms_starts_with(ending->how, "exit") && !pms_settings.run_pid &&
				   pms_process.fork_generation == first_fork_generation);
}

/* Returns whether the report was delivered. */
static bool write_report(struct ending *ending)
{
	struct pms_thread *self = ending->section.has_state ? ending->section.self : NULL;
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME);
	bool settles, delivered;

	if (self)
		pms_totals_publish(self, true);
	if (is_final(ending))
		pms_registry_await_probes(self);
	pms_loader_try_run(conclude_modules, ending);
	pms_registry_review();
	if (!pms_header->cpu[0])
		pms_arch_cpu_name(pms_header->cpu, sizeof(pms_header->cpu));
	pms_format(pms_header->ending, sizeof(pms_header->ending), "%s", ending->how);
	pms_header->duration_ns = now - PMS_MIN(now, pms_header->started_ns);
	pms_header->cpu_ns = pms_sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	pms_clock_publish(pms_header);

	settles = self && ending->section.pauses;
	if (settles)
		pms_nesting_tidy(self, ending->here);
	settles = settles && self->cold->readings.paused;
	if (settles)
		pms_return_settle(self, 1);
	if (is_final(ending))
		pms_publish(&pms_header->control.progress, PMS_PROGRESS_CONCLUDED);
	pms_lock(&pms_process.arena_lock);
	delivered = ending->is_left || pms_output_write();
	pms_unlock(&pms_process.arena_lock);
	if (settles && !is_final(ending)) {
		pms_return_settle(self, -1);
		pms_nesting_tidy(self, 0);
	}
	return delivered;
}

static void stop_others(struct ending *ending)
{
	if (is_final(ending)) {
		pms_publish(&pms_process.stopped, true);
		pms_process_bump_epoch();
	}
	if (ending->finality == PMS_ENDING_FATAL ||
	    (ending->finality != PMS_ENDING_MAYBE && is_last_to_exit))
		pms_hold_begin(&ending->section.signal_mask);
}

/* `pmshim attach` writes the report, from the segment. */
static void leave_for_tool(struct ending *ending)
{
	if (!is_final(ending))
		return;
	ending->is_left = true;
	stop_others(ending);
	pms_live_begin_report(true);
	write_report(ending);
	pms_live_end_moving();
	pms_hold_end();
}

static void report_if_worth_it(void *ending)
{
	bool is_due;

	if (!pms_process.fork_generation)
		return;
	if (pms_live_is_collected()) {
		leave_for_tool(ending);
		return;
	}
	is_due = !pms_settings.writes_no_report && worth_reporting(ending);
	if (is_due)
		stop_others(ending);
	pms_live_begin_report(true);
	if (!is_due || write_report(ending) || !pms_live_can_be_recovered())
		pms_live_discard();
	pms_live_end_moving();
	pms_hold_end();
}

/* Runs work(ending) under the ending lock, unless the final report has been written. */
static void run(void (*work)(void *), struct ending *ending)
{
	bool others_dying;

	if (!pms_header || pms_process_is_borrowed())
		return;
	/*
	 * A probe that was interrupted by a final ending never resumes, so its thread state may be
	 * used.
	 */
	pms_slow_section_begin(&ending->section, &pms_thread_muted,
			       !pms_self->guard || is_final(ending));
	pms_lock(&pms_process.ending_lock);
	others_dying = pms_process.dying;
	pms_process.dying |= ending->finality == PMS_ENDING_FATAL;
	if (!pms_process.stopped && pms_process.ending_lock.depth == 1)
		pms_arch_call_on_stack(work, ending, stack.top);
	pms_unlock(&pms_process.ending_lock);

	/*
	 * Another thread has received a fatal signal. Wait for it to kill the process, so that this
	 * thread does not exit first with a different status.
	 */
	for (int step = 0; others_dying && step < DYING_WAIT_STEPS; step++)
		pms_sys_sleep_us(DYING_STEP_US);
	pms_slow_section_end(&ending->section);
}

/* Only its pid tells a vfork child from its parent, whose measuring the child must not end. */
static bool could_be_unseen_child(void)
{
	return !pms_seccomp_allows(SYS_getpid) &&
	       (pms_seccomp_allows(PMS_ARCH_VFORK_CALL, CLONE_VM | CLONE_VFORK | SIGCHLD));
}

void pms_ending_report(const char *how, enum pms_finality finality)
{
	struct ending ending = {.how = how, .finality = finality};

	if (finality != PMS_ENDING_FATAL && could_be_unseen_child())
		ending.finality = PMS_ENDING_MAYBE;
	/*
	 * The stack pointer shows which open calls are still running, except in the handler of a
	 * fatal signal, which runs on another stack.
	 */
	if (finality != PMS_ENDING_FATAL)
		ending.here = (uintptr_t)&ending;
	run(report_if_worth_it, &ending);
}

void pms_ending_before_exec(void)
{
	pms_ending_report("exec", PMS_ENDING_MAYBE);
}

/* If _exit is hooked, this report is not final: the hook writes another that counts the _exit. */
void pms_ending_before_exit(void)
{
	pms_ending_report("exit",
			  pms_module_hooks_include_exit() ? PMS_ENDING_SOON : PMS_ENDING_FINAL);
}

static void at_hooked_exit(bool is_last)
{
	pms_ending_report("exit", is_last ? PMS_ENDING_FINAL : PMS_ENDING_SOON);
}

const struct pms_ending_actions pms_ending_actions = {.on_exit = at_hooked_exit,
						      .on_exec = pms_ending_before_exec};

static uintptr_t flush_streams;

/* This is registered before the loader's exit handler, so it runs after every destructor. */
static void at_exit(int status, void *unused)
{
	(void)status;
	(void)unused;
	/*
	 * Flush the streams now, as exit() is about to, so that the report counts the calls
	 * involved.
	 */
	((int (*)(void))flush_streams)();
	pms_ending_before_exit();
}

static void reserve(void *data)
{
	int owner = ((const struct ending *)data)->owner;

	if (pms_process_adopt()) {
		pms_output_reserve(owner);
		pms_live_prepare_for_owner(owner);
	}
}

static void review_reservation(void *ending)
{
	if (!pms_output_review_reservation())
		return;
	pms_live_begin_report(false);
	write_report(ending);
	pms_live_end_moving();
}

void pms_ending_before_losing_rights(int owner)
{
	run(reserve, &(struct ending){.owner = owner});
}

void pms_ending_after_losing_rights(void)
{
	run(review_reservation, &(struct ending){.how = "running"});
}

bool pms_ending_map_stack(void)
{
	return pms_stack_map(&stack, STACK_SIZE);
}

void pms_ending_init(void)
{
	first_fork_generation = pms_process.fork_generation;
	pms_output_init();
	flush_streams = (uintptr_t)fcloseall;
	is_last_to_exit = on_exit(at_exit, NULL) == 0;
	at_quick_exit(pms_ending_before_exit);
}

void pms_ending_avoid_hooks(void)
{
	flush_streams = pms_loader_unhooked(flush_streams);
}
