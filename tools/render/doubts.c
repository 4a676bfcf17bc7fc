#include "render/doubts.h"

#include <math.h>

#include "config/glob.h"
#include "model/metric.h"

/* The thresholds. docs/report.md quotes them. */
#define LEAST_CPU_SHARE 0.5
#define LEAST_CYCLES_PER_NS 0.05
#define LEAST_INSTRUCTIONS_PER_NS 0.005
#define LOWEST_ADDRESS 0x1p22
#define LEAST_NS_PER_ITEM 0.02
#define MOST_ITEMS 0x1p40

bool line_is_entry_point(const struct line *line)
{
	static const char *const names[] = {"main",
					    "MAIN__",
					    "_start",
					    "__libc_start_main*",
					    "__libc_start_call_main",
					    "start_thread",
					    "std::rt::lang_start*",
					    NULL};

	return pms_glob_match_any(names, line->callee->function->name);
}

bool line_is_known_to_block(const struct line *line)
{
	const char *name = line->callee->function->name;
	static const char *const names[] = {"sleep",
					    "usleep",
					    "nanosleep",
					    "clock_nanosleep",
					    "thrd_sleep",
					    "pause",
					    "sched_yield",
					    "poll",
					    "ppoll",
					    "poll_chk",
					    "ppoll_chk",
					    "select",
					    "pselect",
					    "epoll_wait",
					    "epoll_pwait",
					    "epoll_pwait2",
					    "accept",
					    "accept4",
					    "wait",
					    "wait3",
					    "wait4",
					    "waitid",
					    "waitpid",
					    "system",
					    "sigwait",
					    "sigwaitinfo",
					    "sigtimedwait",
					    "sigsuspend",
					    "sem_wait",
					    "sem_timedwait",
					    "sem_clockwait",
					    "semop",
					    "semtimedop",
					    "msgrcv",
					    "mq_receive",
					    "mq_timedreceive",
					    "futex_*wait*",
					    "lll_lock_wait*",
					    "pthread_cond_*wait",
					    "pthread_*join*",
					    "pthread_barrier_wait",
					    "cnd_*wait",
					    "thrd_join",
					    "io_getevents",
					    "io_uring_*wait*",
					    "std::this_thread::*sleep_*",
					    "std::condition_variable::*wait*",
					    "std::thread::join",
					    "std::thread::sleep",
					    NULL};

	/* glibc's own names for them begin with underscores, or with __GI_ and underscores. */
	name += strncmp(name, "__GI_", strlen("__GI_")) == 0 ? strlen("__GI_") : 0;
	return pms_glob_match_any(names, name + strspn(name, "_"));
}

/* The event's self cost for each nanosecond of self time; NAN if either was not measured. */
static double rate_of(const struct rollup *rollup, const struct line *line, const char *name)
{
	const struct profile *profile = rollup->profile;

	return mean_self(profile, &line->figures, profile_find_event(profile, name), false) /
	       mean_self(profile, &line->figures, rollup->time, false);
}

/* The CPU time of all the processes, or NAN if some report does not give it. */
static double cpu_time(const struct profile *profile)
{
	double sum = 0;

	TABLE_EACH(profile->processes, process)
		if (process->first == process)
			sum += process->latest->cpu_ns ? (double)process->latest->cpu_ns : NAN;
	return sum;
}

bool line_mostly_waits(const struct rollup *rollup, const struct line *line)
{
	if (rollup->profile->by_valgrind)
		return false;
	return line_is_known_to_block(line) ||
	       cpu_time(rollup->profile) <
		       LEAST_CPU_SHARE * line_self(rollup, line, rollup->time) ||
	       rate_of(rollup, line, "task-clock") < LEAST_CPU_SHARE ||
	       rate_of(rollup, line, "cycles") < LEAST_CYCLES_PER_NS ||
	       rate_of(rollup, line, "instructions") < LEAST_INSTRUCTIONS_PER_NS;
}

static bool calls_in(const struct thread *thread, const struct line *line)
{
	TABLE_EACH(thread->rows, row)
		if (row->node->callee == line->callee && figures_are_used(&row->figures))
			return true;
	return false;
}

/* Whether the row's untimed calls may have run inside timed calls of the line, in that thread. */
static bool may_be_inside(const struct rollup *rollup, const struct row *row,
			  const struct line *line)
{
	const struct callee *callee = row->node->callee;

	if (callee == line->callee || !figures_unread(&row->figures, rollup->time))
		return false;
	if (rare_of(&row->figures)->untimed)
		return true;
	/* A function that is never timed is a part of its caller, as an unhooked one is. */
	if (callee->function->is_entry_only && !callee->was_timed)
		return false;
	/* A function that `auto` dropped was timed at first, so its callers have timed callees. */
	if (rollup->profile->has_auto_sampling && callee->was_timed)
		return line->has_timed_callees || rare_of(&line->figures)->draws.in_skipped;
	/* Under PMSHIM_SAMPLE=N, every call inside a timed one is timed if it can be. */
	return !rollup->profile->is_sampled;
}

const struct line *line_untimed_callee(const struct rollup *rollup, const struct section *section,
				       const struct line *line)
{
	const struct row *most = NULL;

	for (size_t i = 0; section->has_untimed && i < section->thread_count; i++) {
		if (!calls_in(section->threads[i], line))
			continue;
		TABLE_EACH(section->threads[i]->rows, row)
			if (may_be_inside(rollup, row, line) &&
			    (!most || figures_unread(&row->figures, rollup->time) >
					      figures_unread(&most->figures, rollup->time)))
				most = row;
	}
	return most ? section_line(section, most->node->callee) : NULL;
}

bool line_items_look_like_pointers(const struct rollup *rollup, const struct line *line)
{
	struct sums time = figures_sums(&line->figures, rollup->time);
	double items = (double)time.items, calls = (double)time.measured;

	if (!line->has_items || !time.measured)
		return false;
	return items >= MOST_ITEMS * calls ||
	       (items >= LOWEST_ADDRESS * calls && (double)time.total < LEAST_NS_PER_ITEM * items);
}
