#include "counters/schedule.h"

#include <string.h>

#include "counters/valgrind.h"
#include "rt/file.h"
#include "rt/sys.h"

#define ALLOW_PERF "allow it, as with SystemCallFilter=perf_event_open in a systemd drop-in"
#define NEVER_RUNS 1
#define BIT(event) (1ULL << (event))
#define EACH_IN(set, event)                                                                        \
	for (uint64_t left = (set), event; left && (event = __builtin_ctzll(left), 1);             \
	     left &= left - 1)

const char pms_schedule_filter_kills[] =
	"a system call filter would kill the program for perf_event_open; " ALLOW_PERF;
static const char counters_are_held[] =
	"other users hold every counter that could count it; stop them, or run 'sudo sysctl kernel.nmi_watchdog=0'";

static const char user_reads_are_off[] =
	"user-space reads are off, so each reading is a system call; " PMS_ALLOW_USER_READS;
static const char valgrind_cannot_read[] =
	"Valgrind cannot run the instruction that reads a counter, and its own work is counted too; use 'pmshim run --valgrind' for the program's counts";

/* The state of packing events into groups, for one kind of core. */
struct packing {
	struct pms_schedule *schedule;
	const struct pms_event_list *list;
	uint32_t type; /* the perf type of the core's PMU; 0 unless the CPU is hybrid */
	/* No trial group runs, so any group that opens is assumed to fit. */
	bool cannot_run_here;
	bool slots_on_general_counter;
	uint64_t uncommon_counters;
	const char *why_system_reads; /* set by the first trial that could not have user reads */
	uint64_t sets[PMS_GROUPS_MAX];
	unsigned set_count;
};

static const char *explain(int error, const struct pms_event_code *code)
{
	switch (-error) {
	case -NEVER_RUNS:
		return counters_are_held;
	case EACCES:
		return code->kernel
			       ? "it counts in the kernel, which kernel.perf_event_paranoid forbids; run 'sudo sysctl kernel.perf_event_paranoid=1'"
			       : "kernel.perf_event_paranoid forbids counting; run 'sudo sysctl kernel.perf_event_paranoid=2'";
	case EPERM:
	case ENOSYS:
		return "a container or system call filter denies perf_event_open; " ALLOW_PERF
		       ", or add CAP_PERFMON";
	case EMFILE:
	case ENFILE:
		return "no descriptor is free; raise the limit with 'ulimit -n'";
	case EBUSY:
		return "another program has the PMU to itself; stop that program";
	case ENOMEM:
	case ENOSPC:
		return "the kernel has no room for another event; stop other users of perf";
	case E2BIG:
		return "the kernel is too old for this way of asking; upgrade it";
	case EINVAL:
	case ENXIO:
	case EOPNOTSUPP:
		return "the PMU cannot count it as it is written; try it with 'perf stat -e', with and without :u";
	default:
		return "this machine has no PMU, or none with this event; check with 'perf stat', and in a virtual machine turn the PMU on";
	}
}

static uint64_t with_role(const struct pms_event_list *list, uint64_t set, enum pms_event_role role)
{
	EACH_IN(set, event)
		if (list->events[event].code.role != role)
			set &= ~BIT(event);
	return set;
}

static void plan_event(struct pms_group_plan *plan, const struct packing *packing, unsigned event)
{
	struct pms_event_code code = packing->list->events[event].code;

	if (code.role == PMS_EVENT_SLOTS && packing->slots_on_general_counter && !plan->has_shares)
		code.config = pms_arch_general_slots_config();
	if (packing->type && code.any_core && code.type == PERF_TYPE_RAW)
		code.type = packing->type;
	else if (packing->type && code.any_core)
		code.config |= (uint64_t)packing->type << 32;
	plan->events[plan->count] = event;
	plan->codes[plan->count++] = code;
}

/* Lays a set out as a group; false if it cannot be one. The slots event must lead any shares. */
static bool plan_set(struct pms_group_plan *plan, const struct packing *packing, uint64_t set)
{
	uint64_t slots = with_role(packing->list, set, PMS_EVENT_SLOTS);

	*plan = (struct pms_group_plan){.has_shares =
						with_role(packing->list, set, PMS_EVENT_SHARE),
					.uncommon_counters = packing->uncommon_counters};
	if (__builtin_popcountll(set) > PMS_COUNTERS_MAX || (plan->has_shares && !slots))
		return false;
	if (plan->has_shares) {
		plan_event(plan, packing, __builtin_ctzll(slots));
		set &= ~BIT(__builtin_ctzll(slots));
	}
	EACH_IN(set, event)
		plan_event(plan, packing, event);
	return true;
}

static bool watchdog_is_on(void)
{
	char value[8];

	return pms_file_read("/proc/sys/kernel/nmi_watchdog", value, sizeof(value)) > 0 &&
	       value[0] == '1';
}

/*
 * For a group that cannot be tried, because the thread is on another kind of core: whether it would
 * fit beside the watchdog's event.
 */
static int try_beside_watchdog(const struct packing *packing, struct pms_group_plan *plan)
{
	struct pms_group group = {0};
	int error;

	if (plan->count == PMS_COUNTERS_MAX || !watchdog_is_on())
		return 0;
	plan->codes[plan->count++] = (struct pms_event_code){
		.config = PERF_COUNT_HW_CPU_CYCLES | (uint64_t)packing->type << 32, .user = true};
	error = pms_group_open(&group, plan, false);
	pms_group_close(&group);
	return error;
}

static const char *explain_system_reads(const struct pms_group *group)
{
	if (group->map_error)
		return "its page cannot be mapped, so each reading is a system call; raise 'ulimit -l'";
	return group->got_uncommon_counter ? PMS_UNCOMMON_COUNTER : user_reads_are_off;
}

/*
 * Opens a set as a trial group, and returns 0, NEVER_RUNS or -errno. The group is pinned, which
 * puts it ahead of all multiplexed groups: if it is not running now, it never would. On a hybrid
 * CPU the thread can change its kind of core at any moment, so only an eviction shows that.
 */
static int try_set(struct packing *packing, uint64_t set)
{
	struct pms_group group = {0};
	struct pms_group_plan plan;
	bool is_elsewhere = false;
	int error;

	if (!plan_set(&plan, packing, set))
		return -EINVAL;
	plan.pinned = !packing->cannot_run_here;
	error = pms_group_open(&group, &plan, packing->schedule->user_reads);
	if (!error && plan.pinned && !pms_group_is_running(&group)) {
		is_elsewhere = packing->type && !pms_group_was_evicted(&group);
		error = NEVER_RUNS;
	}
	if (group.mode == PMS_GROUP_SYSTEM_READS && packing->schedule->user_reads) {
		packing->schedule->user_reads = false;
		packing->why_system_reads = explain_system_reads(&group);
	}
	pms_group_close(&group);
	return is_elsewhere ? try_beside_watchdog(packing, &plan) : error;
}

/*
 * Tries each event alone, and returns those that run. If none runs, because others hold every
 * counter, returns those that at least open.
 */
static uint64_t usable_events(struct packing *packing, uint64_t wanted)
{
	uint64_t slots = with_role(packing->list, wanted, PMS_EVENT_SLOTS), running = 0,
		 waiting = 0;

	EACH_IN(wanted, event) {
		const struct pms_event_code *code = &packing->list->events[event].code;
		struct pms_fate *fate = &packing->schedule->fates[event];
		int error = try_set(
			packing, BIT(event) | (code->role == PMS_EVENT_SHARE ? slots & -slots : 0));

		running |= error ? 0 : BIT(event);
		waiting |= error == NEVER_RUNS ? BIT(event) : 0;
		if (error && !fate->source)
			fate->reason = explain(error, code);
	}
	if (running || !waiting)
		return running;
	packing->cannot_run_here = true;
	packing->schedule->overlaps = true;
	return waiting;
}

/*
 * Adds a set to the first group from index `first` on that has room, or to a new one. Top-down
 * shares are never mixed with other events, because they can measure only long calls.
 */
static bool place(struct packing *packing, uint64_t set, unsigned first)
{
	bool shares = with_role(packing->list, set, PMS_EVENT_SHARE);

	for (unsigned i = first; i < packing->set_count; i++) {
		if (shares == !!with_role(packing->list, packing->sets[i], PMS_EVENT_SHARE) &&
		    (!(set & ~packing->sets[i]) || !try_set(packing, packing->sets[i] | set))) {
			packing->sets[i] |= set;
			return true;
		}
	}
	if (packing->schedule->group_count + packing->set_count == PMS_GROUPS_MAX ||
	    (set & (set - 1) && try_set(packing, set)))
		return false;
	packing->sets[packing->set_count++] = set;
	return true;
}

static uint64_t placed(const struct packing *packing)
{
	uint64_t all = 0;

	for (unsigned i = 0; i < packing->set_count; i++)
		all |= packing->sets[i];
	return all;
}

/* Places a set in one group if it fits. Otherwise fills groups with its events, in order. */
static void place_or_split(struct packing *packing, uint64_t set, uint64_t slots)
{
	uint64_t shares = with_role(packing->list, set, PMS_EVENT_SHARE);
	unsigned first = packing->set_count;

	if (!set || place(packing, set, 0))
		return;
	if (shares && place(packing, shares | (slots & -slots), 0))
		set &= ~(slots & -slots);
	EACH_IN(set & ~shares, event)
		place(packing, BIT(event), first);
}

static void pack(struct packing *packing, uint64_t wanted)
{
	const struct pms_event_list *list = packing->list;
	uint64_t shares = with_role(list, wanted, PMS_EVENT_SHARE);
	uint64_t slots = with_role(list, wanted, PMS_EVENT_SLOTS);

	/* The fixed counter of slots is not in every kind of core, nor in a KVM guest. */
	packing->slots_on_general_counter =
		slots && (packing->type || try_set(packing, slots & -slots) == -EINVAL);
	if (!shares && !try_set(packing, wanted) &&
	    packing->schedule->group_count < PMS_GROUPS_MAX) {
		packing->sets[packing->set_count++] = wanted;
		return;
	}
	wanted = usable_events(packing, wanted);
	slots &= wanted;
	for (unsigned i = 0; i < list->set_count; i++)
		place_or_split(packing, list->sets[i] & wanted,
			       list->sets[i] & slots ? list->sets[i] & slots : slots);
	if (shares & wanted & ~placed(packing))
		place(packing, (shares & wanted & ~placed(packing)) | (slots & -slots), 0);
	EACH_IN(wanted & ~shares & ~placed(packing), event)
		place(packing, BIT(event), 0);
	EACH_IN(wanted & ~placed(packing), event)
		if (!packing->schedule->fates[event].source)
			packing->schedule->fates[event].reason =
				"it would need more than 32 groups to take turns; ask for fewer events";
}

static void keep_groups(const struct packing *packing)
{
	struct pms_schedule *schedule = packing->schedule;

	for (unsigned i = 0; i < packing->set_count; i++) {
		struct pms_group_plan *plan = &schedule->groups[schedule->group_count++];

		plan_set(plan, packing, packing->sets[i]);
		schedule->widest = PMS_MAX(schedule->widest, plan->count);
		schedule->overlaps |=
			packing->set_count > 1 &&
			(plan->has_shares ||
			 plan->count + __builtin_popcountll(packing->sets[!i]) > PMS_COUNTERS_MAX);
		EACH_IN(packing->sets[i], event) {
			schedule->fates[event].source = PMS_ARCH_COUNTER_READ;
			schedule->fates[event].reason =
				packing->cannot_run_here ? counters_are_held : NULL;
		}
	}
}

/* See pms_group_plan. */
static uint64_t find_uncommon_counters(const struct pms_event_list *list)
{
	uint64_t uncommon = 0;

	for (unsigned kind = 0; kind < list->core_kinds; kind++)
		uncommon |= UINT64_MAX << pms_group_general_counters(list->core_types[kind]);
	return uncommon & ~PMS_ARCH_COMMON_FIXED_COUNTERS;
}

static void schedule_hardware(struct pms_schedule *schedule, const struct pms_event_list *list,
			      uint64_t wanted)
{
	bool under_valgrind = pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0);
	const char *why_system_reads = under_valgrind ? valgrind_cannot_read : user_reads_are_off;
	int holder = pms_group_hold_pmu();
	uint64_t uncommon = find_uncommon_counters(list);

	schedule->user_reads = !under_valgrind && !pms_arch_user_reads_are_off();
	for (unsigned kind = 0; kind < PMS_MAX(list->core_kinds, 1); kind++) {
		struct packing packing = {
			.schedule = schedule, .list = list, .uncommon_counters = uncommon};
		uint64_t here = wanted;

		packing.type = list->core_kinds ? list->core_types[kind] : 0;
		EACH_IN(packing.type ? wanted : 0, event) {
			const struct pms_event_code *code = &list->events[event].code;
			uint32_t type =
				code->type < PERF_TYPE_RAW ? code->config >> 32 : code->type;

			if (!code->any_core && (type ? type : list->core_types[0]) != packing.type)
				here &= ~BIT(event);
		}
		if (here)
			pack(&packing, here);
		keep_groups(&packing);
		if (packing.why_system_reads)
			why_system_reads = packing.why_system_reads;
	}
	pms_file_close(holder);
	schedule->user_reads &= schedule->group_count > 0;
	EACH_IN(wanted, event) {
		struct pms_fate *fate = &schedule->fates[event];

		if (!fate->source && !fate->reason)
			fate->reason = explain(-ENOENT, &list->events[event].code);
		if (!fate->source || schedule->user_reads)
			continue;
		fate->source = "read";
		fate->reason = why_system_reads;
	}
}

static void schedule_software(struct pms_schedule *schedule, const struct pms_event_code *code,
			      unsigned event, bool may_open)
{
	struct pms_group_plan *plan = &schedule->software;
	struct pms_fate *fate = &schedule->fates[event];
	enum pms_usage_kind usage = pms_usage_kind_of(code);
	struct pms_group group = {0};
	int error;

	if (plan->count + schedule->usage_count == PMS_COUNTERS_MAX) {
		fate->reason = "at most 12 of the kernel's own events are read; ask for fewer";
		return;
	}
	plan->events[plan->count] = event;
	plan->codes[plan->count++] = *code;
	error = may_open ? pms_group_open(&group, plan, false) : -EPERM;
	pms_group_close(&group);
	if (!error) {
		*fate = (struct pms_fate){
			"read",
			"the kernel keeps software events, so each reading is a system call", NULL};
		return;
	}
	plan->count--;
	fate->reason = may_open ? explain(error, code) : pms_schedule_filter_kills;
	if (usage) {
		schedule->usage_events[schedule->usage_count] = event;
		schedule->usage_kinds[schedule->usage_count++] = usage;
		*fate = (struct pms_fate){
			"getrusage",
			"perf may not count it here, so it is taken from the thread's own accounts, which include the kernel",
			NULL};
	}
}

static bool is_present(const struct pms_event_code *code, struct pms_fate *fate)
{
	enum pms_event_presence presence = pms_arch_event_presence(code->type, code->config);

	if (presence == PMS_EVENT_UNCONFIRMED)
		fate->if_still =
			"it stayed at zero, and sysfs does not say that this core has it; check the code in the core's manual";
	if (presence == PMS_EVENT_ABSENT)
		fate->reason =
			"this core does not implement it; take another from 'pmshim list events'";
	return presence != PMS_EVENT_ABSENT;
}

/* The event that is named instructions is the clock, and needs no column. */
static void schedule_valgrind(struct pms_schedule *schedule, const struct pms_event *event,
			      unsigned index)
{
	enum pms_valgrind_event kind = pms_valgrind_event_of(&event->code);
	struct pms_fate *fate = &schedule->fates[index];

	if (kind == PMS_VALGRIND_EVENTS || schedule->valgrind_count == PMS_COUNTERS_MAX) {
		fate->reason = pms_valgrind_lacks_event;
		return;
	}
	fate->source = PMS_VALGRIND_SOURCE;
	if (strcmp(event->name, "instructions") == 0)
		return;
	pms_valgrind_request(PMS_COUNT_EVENT, kind, 0);
	schedule->valgrind_events[schedule->valgrind_count] = index;
	schedule->valgrind_kinds[schedule->valgrind_count++] = kind;
}

void pms_schedule_make(struct pms_schedule *schedule, const struct pms_event_list *list)
{
	bool may_open = !list->count || pms_valgrind_counts || pms_group_may_open();
	uint64_t hardware = 0;

	*schedule = (struct pms_schedule){0};
	for (unsigned i = 0; i < list->count; i++) {
		const struct pms_event *event = &list->events[i];
		struct pms_fate *fate = &schedule->fates[i];

		if (event->problem)
			fate->reason = event->problem;
		else if (pms_valgrind_counts)
			schedule_valgrind(schedule, event, i);
		else if (event->code.scope == PMS_SCOPE_SYSTEM)
			fate->reason =
				"it counts for the whole machine, from outside the program; start that with 'pmshim run'";
		else if (event->code.scope == PMS_SCOPE_KERNEL)
			schedule_software(schedule, &event->code, i, may_open);
		else if (!may_open)
			fate->reason = pms_schedule_filter_kills;
		else if (is_present(&event->code, fate))
			hardware |= BIT(i);
	}
	if (hardware)
		schedule_hardware(schedule, list, hardware);
}
