#include "counters/setup.h"

#include "counters/clock.h"
#include "counters/valgrind.h"
#include "rt/text.h"
#include "segment/process.h"
#include "segment/row.h"

_Static_assert(PMS_LANES_MAX == PMS_LANE_HARDWARE + PMS_GROUPS_MAX, "each group has a lane");

struct pms_choice *pms_choice;

/* The arena lock guards this pool. */
static struct pms_pool pool;
static uint64_t slower_than;

/* Prints one message for all the events that have the same problem as event `first`. */
static void say_problem(const struct pms_event_list *list, const struct pms_fate *fates,
			unsigned first)
{
	const char *problem = fates[first].reason;
	char buffer[512];
	struct pms_text names = PMS_TEXT(buffer);

	for (unsigned i = 0; i < list->count; i++) {
		if (fates[i].source || fates[i].reason != problem)
			continue;
		if (i < first)
			return;
		pms_text_add(&names, "%s%s", names.length ? ", " : "", list->events[i].name);
	}
	/*
	 * The user did not ask for the default events, so their absence is noted only in the
	 * report.
	 */
	if (list->chosen || problem == pms_schedule_filter_kills)
		pms_say("%s: not counted: %s", buffer, problem);
	else
		pms_debug("%s: not counted: %s", buffer, problem);
}

static bool has_text(pms_ref ref, const char *text)
{
	return strcmp(pms_arena_text(&pms_arena, ref), text) == 0;
}

/*
 * Returns the event's index in the header, and adds it unless an earlier choice did. Returns 0 if
 * the header is full, or if the event is the clock.
 */
static unsigned enter_event(const struct pms_event *event, const struct pms_fate *fate)
{
	unsigned count = PMS_MIN(pms_header->event_count, PMS_EVENTS_MAX), at = 1;
	struct pms_event_record *record;

	if (has_text(pms_header->events[0].name, event->name))
		return 0;
	while (at < count && !has_text(pms_header->events[at].name, event->name))
		at++;
	if (at == PMS_EVENTS_MAX) {
		pms_warn("%s: not reported: a report holds at most 64 events; restart the program",
			 event->name);
		return 0;
	}
	record = &pms_header->events[at];
	if (at == count || (fate->source && !record->source))
		*record =
			(struct pms_event_record){.name = pms_process_add_text(event->name),
						  .source = pms_process_add_text(fate->source),
						  .reason = pms_process_add_text(fate->reason),
						  .if_still = pms_process_add_text(fate->if_still),
						  .in_nanoseconds = event->in_nanoseconds};
	pms_publish(&pms_header->event_count, PMS_MAX(count, at + 1));
	return at;
}

static void enter_metric(const struct pms_metric *metric)
{
	const struct pms_metric_record *known;

	PMS_ARENA_EACH(&pms_arena, &pms_header->metrics, known, sizeof(*known))
		if (has_text(known->bundle, metric->bundle) &&
		    has_text(known->name, metric->name) &&
		    has_text(known->unit, metric->unit ? metric->unit : ""))
			return;
	pms_arena_add(&pms_arena, &pms_header->metrics,
		      &(struct pms_metric_record){0, pms_process_add_text(metric->bundle),
						  pms_process_add_text(metric->name),
						  pms_process_add_text(metric->unit),
						  pms_process_add_text(metric->formula),
						  pms_process_add_text(metric->help)},
		      sizeof(*known));
}

static void enter_choice(struct pms_choice *choice, const struct pms_event_list *list)
{
	const struct pms_fate *fates = choice->schedule.fates;

	if (!pms_header->event_count) {
		pms_clock_describe(&pms_header->events[0]);
		pms_publish(&pms_header->event_count, 1);
	}
	pms_schedule_make(&choice->schedule, list);
	choice->has_mixed_cores = list->core_kinds;
	choice->user_reads = choice->schedule.user_reads;
	for (unsigned i = 0; i < list->count; i++) {
		const struct pms_event *event = &list->events[i];

		choice->events[i] = enter_event(event, &fates[i]);
		if (!fates[i].source && !event->problem &&
		    !(event->code.scope == PMS_SCOPE_SYSTEM && pms_settings.run_pid))
			say_problem(list, fates, i);
	}
	pms_process_remember_events();
	for (const struct pms_metric *metric = list->metrics; metric; metric = metric->next)
		enter_metric(metric);
	for (unsigned i = 0; i < list->note_count; i++)
		pms_warn("%s", list->notes[i]);
}

bool pms_setup_choose(const struct pms_event_list *list)
{
	struct pms_choice *choice;

	pms_lock(&pms_process.arena_lock);
	choice = PMS_POOL_NEW(&pool, struct pms_choice, 1);
	if (choice) {
		choice->timed = list->timed;
		if (list->timed)
			enter_choice(choice, list);
		pms_publish(&pms_choice, choice);
	}
	pms_unlock(&pms_process.arena_lock);
	return choice;
}

void pms_setup_renew(void)
{
	struct pms_choice *choice;

	pms_lock(&pms_process.arena_lock);
	choice = PMS_POOL_NEW(&pool, struct pms_choice, 1);
	if (choice) {
		*choice = *pms_choice;
		memset(choice->setups, 0, sizeof(choice->setups));
		pms_publish(&pms_choice, choice);
	}
	pms_unlock(&pms_process.arena_lock);
	pms_process_bump_epoch();
}

static void add_events(struct pms_lane *lane, const struct pms_choice *choice,
		       const uint8_t *events, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		lane->events[lane->count++] = choice->events[events[i]];
}

static void lay_out(struct pms_setup *setup, enum pms_group_mode mode, bool software)
{
	const struct pms_schedule *schedule = &setup->choice->schedule;
	struct pms_setup_record *layout = &setup->layout;
	struct pms_lane *lanes = layout->lanes, *kernel = &lanes[PMS_LANE_SOFTWARE];
	unsigned groups = mode == PMS_GROUP_CLOSED ? 0 : schedule->group_count;

	lanes[PMS_LANE_TIME].count = 1;
	kernel->column = 1 + (groups ? schedule->widest : 0);
	if (software)
		add_events(kernel, setup->choice, schedule->software.events,
			   schedule->software.count);
	add_events(kernel, setup->choice, schedule->usage_events, schedule->usage_count);
	add_events(kernel, setup->choice, schedule->valgrind_events, schedule->valgrind_count);
	for (unsigned i = 0; i < groups; i++) {
		lanes[PMS_LANE_HARDWARE + i].column = 1;
		add_events(&lanes[PMS_LANE_HARDWARE + i], setup->choice, schedule->groups[i].events,
			   schedule->groups[i].count);
	}
	layout->lane_count = PMS_LANE_HARDWARE + groups;
	for (unsigned i = 0; i < layout->lane_count; i++) {
		lanes[i].at = 1 + layout->words;
		layout->words += lanes[i].count ? PMS_LANE_WORDS(lanes[i].count) : 0;
	}
	setup->columns = kernel->column + kernel->count;
	if (groups)
		layout->source = pms_process_add_text(
			mode == PMS_GROUP_USER_READS ? PMS_ARCH_COUNTER_READ : "read");
}

struct pms_setup *pms_setup_for(struct pms_choice *choice, enum pms_group_mode mode, bool software)
{
	static const struct pms_costs no_costs;
	bool keeps_log = pms_setup_slower_than();
	struct pms_setup **place = &choice->setups[mode][software][keeps_log], *setup;

	pms_lock(&pms_process.arena_lock);
	if (!*place && (setup = PMS_POOL_NEW(&pool, struct pms_setup, 1))) {
		setup->choice = choice;
		setup->keeps_log = keeps_log;
		if (choice->timed)
			lay_out(setup, mode, software);
		setup->ref = pms_arena_add(&pms_arena, &pms_header->setups, &setup->layout,
					   sizeof(setup->layout));
		setup->record = pms_arena_at(&pms_arena, setup->ref, sizeof(*setup->record));
		if (setup->record && pms_valgrind_counts)
			pms_setup_set_costs(setup, PMS_LANE_TIME, &no_costs);
		*place = setup->record ? setup : NULL;
	}
	pms_unlock(&pms_process.arena_lock);
	return *place;
}

void pms_setup_mark_uncalibrated(const struct pms_setup *setup, unsigned lane)
{
	const struct pms_lane *lanes = setup->layout.lanes;

	for (unsigned i = 0; i < setup->layout.lane_count; i++)
		for (unsigned event = 0;
		     (i == lane || i < PMS_LANE_HARDWARE) && event < lanes[i].count; event++)
			pms_header->events[lanes[i].events[event]].uncalibrated = true;
	pms_process_remember_events();
}

void pms_setup_note_trapped_reads(const struct pms_choice *choice, uint64_t nanoseconds)
{
	const struct pms_schedule *schedule = &choice->schedule;
	char text[256];
	pms_ref reason;

	pms_format(
		text, sizeof(text),
		"each read takes %lu ns, as when a hypervisor traps it, which slows the program and disturbs its cycles and misses; set PMSHIM_SAMPLE=100, or use a host that passes its PMU through",
		nanoseconds);
	reason = pms_process_add_text(text);
	for (unsigned group = 0; group < schedule->group_count; group++) {
		for (unsigned i = 0; i < schedule->groups[group].count; i++) {
			unsigned event = choice->events[schedule->groups[group].events[i]];

			if (event)
				pms_publish(&pms_header->events[event].reason, reason);
		}
	}
	pms_process_remember_events();
}

void pms_setup_set_costs(struct pms_setup *setup, unsigned lane, const struct pms_costs *costs)
{
	struct pms_costs *kept;
	pms_ref ref;

	pms_lock(&pms_process.arena_lock);
	ref = setup->costs[lane] ? 0 : pms_arena_take(&pms_arena, sizeof(*kept), PMS_CACHE_LINE);
	kept = pms_arena_at(&pms_arena, ref, sizeof(*kept));
	if (kept) {
		*kept = *costs;
		pms_publish(&setup->record->costs[lane], ref);
		pms_publish(&setup->costs[lane], kept);
	}
	pms_unlock(&pms_process.arena_lock);
}

void pms_setup_set_slower_than(uint64_t nanoseconds)
{
	pms_header->slower_than = nanoseconds;
	if (__atomic_exchange_n(&slower_than, nanoseconds, __ATOMIC_RELAXED) != nanoseconds)
		pms_process_bump_epoch();
}

uint64_t pms_setup_slower_than(void)
{
	return pms_valgrind_counts ? 0 : pms_load(&slower_than);
}

bool pms_setup_uses_user_reads(void)
{
	return pms_choice && pms_load(&pms_choice->user_reads);
}

bool pms_setup_reads_may_fault(void)
{
	return pms_choice && pms_choice->schedule.user_reads;
}

static void move_to_system_reads(const char *why)
{
	if (__atomic_exchange_n(&pms_choice->user_reads, false, __ATOMIC_RELAXED)) {
		pms_warn("counters: each reading is a system call from now on: %s", why);
		pms_process_bump_epoch();
	}
}

void pms_setup_give_up_user_reads(void)
{
	move_to_system_reads("user-space reads have been switched off; " PMS_ALLOW_USER_READS
			     " before the next run");
}

void pms_setup_avoid_uncommon_counters(void)
{
	move_to_system_reads(PMS_UNCOMMON_COUNTER);
}
