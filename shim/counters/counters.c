#include "counters/counters.h"

#include "counters/valgrind.h"
#include "rt/sys.h"
#include "segment/process.h"

/*
 * The step between generations of a group. It is large and odd, so that generation plus time off
 * the PMU never repeats an earlier value.
 */
#define NEW_GENERATION 0x9e3779b97f4a7c15ULL

/* The low three bits of the id of a thread's clock, as pthread_getcpuclockid() makes it. */
#define THREAD_CPU_CLOCK 6

static void tell_failure(int error)
{
	if (error == -EMFILE || error == -ENFILE)
		pms_process_lose(
			PMS_LOSS_COUNTERS,
			"counters: some threads have time alone: pmshim's share of the descriptors is used up; raise 'ulimit -n'");
	else if (error)
		pms_process_lose(
			PMS_LOSS_COUNTERS,
			"counters: some threads have time alone: the kernel would no longer open their events; check kernel.perf_event_paranoid");
}

static int open_group(struct pms_counters *counters, struct pms_group *group,
		      const struct pms_group_plan *plan, bool user_reads)
{
	group->generation = counters->none.generation += NEW_GENERATION;
	return pms_group_open(group, plan, user_reads);
}

static void close_hardware(struct pms_counters *counters)
{
	while (counters->group_count)
		pms_group_close(&counters->groups[--counters->group_count]);
}

/*
 * Opens all the hardware groups in one mode, falling back from user reads to read(). Returns that
 * mode, or PMS_GROUP_CLOSED with none open.
 */
static enum pms_group_mode open_hardware(struct pms_counters *counters,
					 const struct pms_schedule *schedule,
					 enum pms_group_mode mode)
{
	while (counters->group_count < schedule->group_count) {
		struct pms_group *group = &counters->groups[counters->group_count];
		int error = open_group(counters, group, &schedule->groups[counters->group_count++],
				       mode == PMS_GROUP_USER_READS);

		if (!error && group->mode == mode)
			continue;
		close_hardware(counters);
		tell_failure(error);
		if (error)
			return PMS_GROUP_CLOSED;
		if (group->map_error)
			pms_process_lose(
				PMS_LOSS_USER_READS,
				"counters: some threads use the slower read(): their pages exceed the limit on locked memory; raise 'ulimit -l'");
		else if (group->got_uncommon_counter)
			pms_setup_avoid_uncommon_counters();
		else
			pms_setup_give_up_user_reads();
		mode = PMS_GROUP_SYSTEM_READS;
	}
	return counters->group_count ? mode : PMS_GROUP_CLOSED;
}

static void tell_of_trapped_reads(struct pms_choice *choice, const struct pms_counters *counters)
{
	uint64_t each = 0;

	for (unsigned i = 0;
	     i < counters->group_count && !each && !pms_load(&choice->reads_were_timed); i++)
		each = pms_group_read_time(&counters->groups[i]);
	if (each && !__atomic_exchange_n(&choice->reads_were_timed, true, __ATOMIC_RELAXED) &&
	    each >= PMS_TRAPPED_NS)
		pms_setup_note_trapped_reads(choice, each);
}

bool pms_counters_open(struct pms_counters *counters)
{
	static const struct pms_group_plan no_plan;
	struct pms_choice *choice = pms_acquire(&pms_choice);
	const struct pms_schedule *schedule = &choice->schedule;
	enum pms_group_mode mode = PMS_GROUP_CLOSED;

	counters->none.plan = &no_plan;
	if (pms_valgrind_counts)
		counters->valgrind_thread = pms_valgrind_request(PMS_COUNT_THREAD, 0, 0);
	pms_counters_activate(counters, PMS_LANE_TIME);
	if ((schedule->group_count || schedule->software.count) && !pms_group_may_open()) {
		pms_process_lose(
			PMS_LOSS_COUNTERS,
			"counters: threads that start from now on have time alone: the program's system call filter would kill it for perf_event_open; allow that call");
	} else {
		mode = open_hardware(counters, schedule,
				     pms_load(&choice->user_reads) ? PMS_GROUP_USER_READS
								   : PMS_GROUP_SYSTEM_READS);
		tell_failure(open_group(counters, &counters->software, &schedule->software, false));
		if (choice->has_mixed_cores) {
			counters->cpu_clock =
				(int)(~(unsigned)pms_sys_tid() << 3 | THREAD_CPU_CLOCK);
			counters->opened_at = pms_sys_clock_ns(counters->cpu_clock);
		}
		tell_of_trapped_reads(choice, counters);
	}
	counters->setup = pms_setup_for(choice, mode, counters->software.mode != PMS_GROUP_CLOSED);
	return counters->setup;
}

void pms_counters_close(struct pms_counters *counters)
{
	pms_counters_activate(counters, PMS_LANE_TIME);
	close_hardware(counters);
	pms_group_close(&counters->software);
	counters->software.count = 0;
}

void pms_counters_close_descriptors(struct pms_counters *counters)
{
	for (unsigned i = 0; i < counters->group_count; i++)
		pms_group_close_descriptors(&counters->groups[i]);
	pms_group_close_descriptors(&counters->software);
}

bool pms_counters_totals(struct pms_counters *counters, unsigned index, bool own,
			 struct pms_group_totals *totals)
{
	struct pms_group *group = &counters->groups[index];
	uint64_t enabled = 0;

	if (!pms_group_totals(group, own, totals))
		return false;
	if (group->mode != PMS_GROUP_USER_READS || group->plan->has_shares)
		return true;
	/*
	 * A page's times are those of its last rewrite. The latest of any page will do, but on a
	 * hybrid CPU a thread can spend any time on a kind of core that rewrites none.
	 */
	if (counters->setup->choice->has_mixed_cores) {
		enabled = pms_sys_clock_ns(counters->cpu_clock);
		enabled -= PMS_MIN(enabled, counters->opened_at);
	}
	for (unsigned i = 0; i < counters->group_count; i++)
		enabled = PMS_MAX(enabled, counters->groups[i].pages[0]->time_enabled);
	if (own && group->pages[0]->index)
		totals->running += enabled - totals->enabled;
	totals->enabled = enabled;
	return true;
}

bool pms_counters_have_uncommon(const struct pms_counters *counters)
{
	for (unsigned i = 0; i < counters->group_count; i++)
		if (counters->groups[i].mode == PMS_GROUP_USER_READS &&
		    pms_group_has_uncommon_counter(&counters->groups[i]))
			return true;
	return false;
}

bool pms_counters_are_outdated(const struct pms_counters *counters)
{
	bool user_reads = counters->group_count && counters->groups[0].mode == PMS_GROUP_USER_READS;

	if (counters->setup->choice != pms_load(&pms_choice) || counters->active->lost ||
	    counters->software.lost || counters->setup->keeps_log != !!pms_setup_slower_than())
		return true;
	if (user_reads && !counters->groups[0].pages[0]->index && pms_arch_user_reads_are_off())
		pms_setup_give_up_user_reads();
	return user_reads && !pms_setup_uses_user_reads();
}

unsigned pms_counters_next_lane(struct pms_counters *counters)
{
	unsigned first =
		counters->lane == PMS_LANE_TIME ? 0 : counters->lane + 1 - PMS_LANE_HARDWARE;

	/*
	 * Do not check a single group that uses read(): that costs system calls, and there is no
	 * other to switch to.
	 */
	if (counters->group_count == 1 && counters->groups[0].mode == PMS_GROUP_SYSTEM_READS)
		return PMS_LANE_HARDWARE;
	for (unsigned i = 0; i < counters->group_count; i++)
		if (pms_group_is_running(&counters->groups[(first + i) % counters->group_count]))
			return PMS_LANE_HARDWARE + (first + i) % counters->group_count;
	return PMS_LANE_TIME;
}

void pms_counters_activate(struct pms_counters *counters, unsigned lane)
{
	counters->lane = lane;
	counters->active = lane == PMS_LANE_TIME ? &counters->none
						 : &counters->groups[lane - PMS_LANE_HARDWARE];
	counters->active->generation = counters->none.generation += NEW_GENERATION;
}

static bool ask_valgrind(const struct pms_counters *counters, uint64_t counts[PMS_VALGRIND_EVENTS])
{
	return pms_valgrind_request(PMS_COUNT_READ, counters->valgrind_thread, (uintptr_t)counts);
}

static PMS_NOINLINE bool read_valgrind(const struct pms_counters *counters, uint64_t *values)
{
	const struct pms_schedule *schedule = &counters->setup->choice->schedule;
	uint64_t counts[PMS_VALGRIND_EVENTS] = {0};

	if (!ask_valgrind(counters, counts))
		return false;
	for (unsigned i = 0; i < schedule->valgrind_count; i++)
		values[i] = counts[schedule->valgrind_kinds[i]];
	return true;
}

bool pms_counters_peek_clock(const struct pms_counters *counters, uint64_t *now)
{
	uint64_t counts[PMS_VALGRIND_EVENTS] = {0};

	if (counters->valgrind_thread && !ask_valgrind(counters, counts))
		return false;
	*now = counters->valgrind_thread ? counts[PMS_VALGRIND_INSTRUCTIONS] : pms_clock_now();
	return true;
}

bool pms_counters_peek_software(struct pms_counters *counters, struct pms_group_totals *totals)
{
	const struct pms_schedule *schedule = &counters->setup->choice->schedule;

	if (schedule->valgrind_count)
		return read_valgrind(counters, totals->values);
	return !schedule->usage_count && pms_group_totals(&counters->software, false, totals);
}

uint64_t pms_counters_read_software(struct pms_counters *counters, uint64_t *values)
{
	const struct pms_schedule *schedule = &counters->setup->choice->schedule;
	struct pms_group *group = &counters->software;
	uint64_t off_pmu = group->count ? pms_group_read(group, values) : 0;

	if (schedule->valgrind_count)
		return read_valgrind(counters, values) ? 0 : PMS_UNREAD;
	if (!schedule->usage_count)
		return group->count ? off_pmu : PMS_UNREAD;
	return pms_usage_read(schedule->usage_kinds, schedule->usage_count, values + group->count)
		       ? off_pmu
		       : PMS_UNREAD;
}

static uint64_t *software_values(const struct pms_counters *counters, struct pms_reading *reading)
{
	return reading->values + counters->setup->layout.lanes[PMS_LANE_SOFTWARE].column;
}

void pms_counters_read_before(struct pms_counters *counters, struct pms_reading *reading)
{
	reading->off_pmu[PMS_SOFTWARE] =
		pms_counters_read_software(counters, software_values(counters, reading));
	pms_counters_fence();
	reading->off_pmu[PMS_HARDWARE] = pms_group_read(counters->active, reading->values + 1);
}

void pms_counters_read_after(struct pms_counters *counters, struct pms_reading *reading)
{
	reading->off_pmu[PMS_HARDWARE] = pms_group_read(counters->active, reading->values + 1);
	pms_counters_fence();
	reading->off_pmu[PMS_SOFTWARE] =
		pms_counters_read_software(counters, software_values(counters, reading));
}
