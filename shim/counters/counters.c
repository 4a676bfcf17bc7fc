#include "counters/counters.h"

#include "process.h"
#include "rt/filter.h"
#include "rt/sys.h"
#include "rt/text.h"

#define ALLOW_PERF "allow it, as with SystemCallFilter=perf_event_open in a systemd drop-in"

/* The events that opened at start-up, which every thread then opens. */
static struct plan {
	struct pms_event_code codes[PMS_COUNTERS_MAX];
	unsigned count;
	bool user_reads;
} plans[PMS_GROUP_KINDS];

static struct pms_filter_trial perf_trial = {.attempt = pms_group_attempt_open};

static const char filter_kills[] =
	"a system call filter would kill the program for perf_event_open; " ALLOW_PERF;

static const char *explain(int error, const struct pms_event_code *code, bool alone)
{
	switch (-error) {
	case EACCES:
		return code->kernel
			       ? "it counts in the kernel, which kernel.perf_event_paranoid "
				 "forbids; run 'sudo sysctl kernel.perf_event_paranoid=1'"
			       : "kernel.perf_event_paranoid forbids counting; run 'sudo sysctl "
				 "kernel.perf_event_paranoid=2'";
	case EPERM:
	case ENOSYS:
		return "a container or system call filter denies perf_event_open; " ALLOW_PERF
		       ", or add CAP_PERFMON";
	case EMFILE:
	case ENFILE:
		return "no descriptor is free; raise the limit with 'ulimit -n'";
	case EBUSY:
		return "another program has the PMU to itself; stop that program";
	case EINVAL:
		if (!alone)
			return "it does not fit on the PMU beside the events before it; ask for "
			       "fewer";
		__attribute__((fallthrough));
	default:
		return "this machine has no PMU, or none with this event; check with 'perf stat', "
		       "and "
		       "in a virtual machine turn the PMU on";
	}
}

static const char *why_system_reads(const struct pms_group *group, int kind)
{
	if (group->mode == PMS_GROUP_USER_READS)
		return NULL;
	if (kind == PMS_SOFTWARE)
		return "the kernel keeps software events, so each reading is a system call";
	if (group->map_error)
		return "its page cannot be mapped, so each reading is a system call; raise 'ulimit "
		       "-l'";
	return "user-space reads are off, so each reading is a system "
	       "call; " PMS_ARCH_ALLOW_USER_READS;
}

static int kind_of(const struct pms_event *event)
{
	return event->code.type == PERF_TYPE_SOFTWARE || event->code.type == PERF_TYPE_TRACEPOINT
		       ? PMS_SOFTWARE
		       : PMS_HARDWARE;
}

/* Fills in a reason for each event of this kind that cannot be counted. */
static void try_events(struct pms_group *group, const struct pms_event_list *list, int kind,
		       const char **problems)
{
	bool user_reads = kind == PMS_HARDWARE && list->count && !pms_arch_user_reads_are_off();
	int error = 0;

	for (unsigned i = 0; i < list->count; i++) {
		const struct pms_event *event = &list->events[i];

		if (kind_of(event) == kind && !problems[i] &&
		    (error = pms_group_add(group, &event->code, user_reads)))
			problems[i] = explain(error, &event->code, !group->count);
	}
	error = group->count ? pms_group_start(group, user_reads) : 0;
	for (unsigned i = 0; i < list->count && error; i++)
		if (kind_of(&list->events[i]) == kind && !problems[i])
			problems[i] = explain(error, &list->events[i].code, true);
}

static void plan_group(const struct pms_event_list *list, int kind, const char **problems)
{
	struct pms_event_record *records = pms_header->events + 1;
	struct plan *plan = &plans[kind];
	struct pms_group group = {0};

	try_events(&group, list, kind, problems);
	plan->user_reads = group.mode == PMS_GROUP_USER_READS;
	for (unsigned i = 0; i < list->count; i++) {
		if (kind_of(&list->events[i]) != kind || problems[i])
			continue;
		plan->codes[plan->count++] = list->events[i].code;
		records[i].column = pms_header->columns++;
		records[i].source =
			pms_process_add_text(plan->user_reads ? PMS_ARCH_COUNTER_READ : "read");
		records[i].reason = pms_process_add_text(why_system_reads(&group, kind));
	}
	pms_group_close(&group);
}

/* One line for all the events that share a problem. */
static void say_problem(const struct pms_event_list *list, const char **problems, unsigned first)
{
	char buffer[512];
	struct pms_text names = PMS_TEXT(buffer);

	for (unsigned i = 0; i < list->count; i++) {
		if (problems[i] == problems[first] && i < first)
			return;
		if (problems[i] == problems[first])
			pms_text_add(&names, "%s%s", names.length ? ", " : "",
				     list->events[i].name);
	}
	/* Nobody asked for the default events, so their absence is left to the report. */
	if (list->chosen || problems[first] == filter_kills)
		pms_say("%s: not counted: %s", buffer, problems[first]);
	else
		pms_debug("%s: not counted: %s", buffer, problems[first]);
}

static const char *check_presence(const struct pms_event *event, struct pms_event_record *record)
{
	enum pms_event_presence presence =
		pms_arch_event_presence(event->code.type, event->code.config);

	if (presence == PMS_EVENT_UNCONFIRMED)
		record->if_still = pms_process_add_text("it stayed at zero, and sysfs does not say "
							"that this core has it; check the "
							"code in the core's manual");
	return presence == PMS_EVENT_ABSENT
		       ? "this core does not implement it; take another from 'perf list'"
		       : NULL;
}

void pms_counters_init(const struct pms_event_list *list)
{
	const char *problems[PMS_COUNTERS_MAX] = {0};
	bool killed = list->count && !pms_filter_survives(&perf_trial);

	if (!list->timed)
		return;
	pms_clock_init(&pms_header->events[0]);
	pms_header->columns = 1;
	pms_header->event_count = 1 + list->count;

	for (unsigned i = 0; i < list->count; i++) {
		problems[i] = killed ? filter_kills : list->events[i].problem;
		if (!problems[i])
			problems[i] = check_presence(&list->events[i], &pms_header->events[1 + i]);
	}
	for (int kind = 0; kind < PMS_GROUP_KINDS; kind++)
		plan_group(list, kind, problems);

	for (unsigned i = 0; i < list->count; i++) {
		struct pms_event_record *record = &pms_header->events[1 + i];

		record->name = pms_process_add_text(list->events[i].name);
		record->in_nanoseconds = list->events[i].in_nanoseconds;
		if (problems[i])
			record->reason = pms_process_add_text(problems[i]);
		if (problems[i] && problems[i] != list->events[i].problem)
			say_problem(list, problems, i);
	}
}

bool pms_counters_use_user_reads(void)
{
	return pms_load(&plans[PMS_HARDWARE].user_reads);
}

void pms_counters_give_up_user_reads(void)
{
	if (__atomic_exchange_n(&plans[PMS_HARDWARE].user_reads, false, __ATOMIC_RELAXED)) {
		pms_warn("counters: each reading is a system call from now on: user-space reads "
			 "have "
			 "been switched off; " PMS_ARCH_ALLOW_USER_READS " before the next run");
		pms_process_bump_epoch();
	}
}

bool pms_counters_are_outdated(const struct pms_counters *counters)
{
	const struct pms_group *group = &counters->groups[PMS_HARDWARE];

	if (group->mode != PMS_GROUP_USER_READS)
		return false;
	if (!group->pages[0]->index && pms_arch_user_reads_are_off())
		pms_counters_give_up_user_reads();
	return !pms_counters_use_user_reads();
}

static int open_group(struct pms_group *group, const struct plan *plan)
{
	bool user_reads = pms_load(&plan->user_reads);
	int error = 0;

	for (unsigned i = 0; i < plan->count && !error; i++)
		error = pms_group_add(group, &plan->codes[i], user_reads);
	if (error) {
		pms_group_close(group);
		return error;
	}
	return pms_group_start(group, user_reads);
}

void pms_counters_open(struct pms_counters *counters)
{
	bool allowed = pms_header->columns <= 1 || pms_filter_survives(&perf_trial);

	if (!allowed)
		pms_process_lose(
			PMS_LOSS_COUNTERS,
			"counters: threads that start from now on have time alone: the program's "
			"system call filter would kill it for perf_event_open; allow that call");
	for (int kind = 0; kind < PMS_GROUP_KINDS; kind++) {
		struct pms_group *group = &counters->groups[kind];
		const struct plan *plan = &plans[kind];
		int error = 0;

		*group = (struct pms_group){.generation = group->generation + (1ULL << 52)};
		if (allowed && plan->count)
			error = open_group(group, plan);
		/* A closed group still fills its columns. */
		for (; group->count < plan->count; group->count++)
			group->fds[group->count] = -1;

		if (error == -EMFILE || error == -ENFILE)
			pms_process_lose(
				PMS_LOSS_COUNTERS,
				"counters: some threads have time alone: pmshim's share of the "
				"descriptors is used up; raise 'ulimit -n'");
		else if (error)
			pms_process_lose(PMS_LOSS_COUNTERS,
					 "counters: some threads have time alone: the kernel would "
					 "no longer "
					 "open their events; check kernel.perf_event_paranoid");
		else if (kind == PMS_HARDWARE && group->mode == PMS_GROUP_SYSTEM_READS &&
			 !group->map_error)
			pms_counters_give_up_user_reads();
		else if (pms_load(&plan->user_reads) && group->mode == PMS_GROUP_SYSTEM_READS)
			pms_process_lose(
				PMS_LOSS_USER_READS,
				"counters: some threads use the slower read(): their pages exceed "
				"the limit on locked memory; raise 'ulimit -l'");
	}
}

void pms_counters_close(struct pms_counters *counters)
{
	for (int kind = 0; kind < PMS_GROUP_KINDS; kind++)
		pms_group_close(&counters->groups[kind]);
}
