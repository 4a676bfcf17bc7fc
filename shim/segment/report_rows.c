#include "segment/report_rows.h"

#include "config/options.h"
#include "rt/text.h"

#define KEY_MAX 4096

uint64_t pms_report_in_unit(const struct pms_writer *w, unsigned event, uint64_t amount)
{
	if (!w->header->events[event].in_ticks)
		return amount;
	return (uint64_t)(((unsigned __int128)amount * w->header->clock_rate + (1U << 31)) >> 32);
}

static void write_amount(const struct pms_writer *w, const char *key, unsigned event,
			 uint64_t amount)
{
	pms_json_number(w->json, key, pms_report_in_unit(w, event, amount));
}

static const char *name_of(const struct pms_writer *w, unsigned event)
{
	return pms_arena_text(w->arena, w->header->events[event].name);
}

bool pms_report_has_moved(const struct pms_writer *w, unsigned event)
{
	const struct pms_thread_record *thread;
	const struct pms_row *row;
	struct pms_figures figures;

	PMS_ARENA_EACH(w->arena, &w->header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(w->arena, &thread->rows, row, sizeof(*row))
			if (pms_figures_copy(w->copy, w->arena, row_ref, false) &&
			    pms_figures_of(&figures, w->arena, w->copy, NULL, event) &&
			    (figures.sums.total || figures.sums.self || figures.sums.idle_total))
				return true;
	return false;
}

/* Thread totals */

struct thread_totals {
	uint64_t total, outside, covered;
	bool measured, multiplexed;
};

static uint64_t saturating_sub(uint64_t amount, uint64_t by)
{
	return amount - PMS_MIN(amount, by);
}

static void add_thread_totals(const struct pms_writer *w, struct thread_totals *totals)
{
	struct pms_figures figures;

	for (unsigned i = 0; i < w->events; i++) {
		if (!pms_figures_of(&figures, w->arena, w->copy, NULL, i) || !figures.covered)
			continue;
		totals[i].measured = true;
		totals[i].multiplexed |= !figures.sums.outer;
		totals[i].total += saturating_sub(figures.sums.total, figures.total_probe);
		totals[i].outside += saturating_sub(figures.sums.self, figures.self_probe);
		totals[i].covered += figures.covered;
	}
}

void pms_report_thread_totals(const struct pms_writer *w, const struct pms_thread_record *thread)
{
	struct thread_totals totals[PMS_EVENTS_MAX] = {0};
	const struct pms_row *row;

	PMS_ARENA_EACH(w->arena, &thread->rows, row, sizeof(*row))
		if (row->flags & PMS_ROW_THREAD &&
		    pms_figures_copy(w->copy, w->arena, row_ref, w->how->resets))
			add_thread_totals(w, totals);
	pms_json_open(w->json, "whole", '{');
	for (unsigned i = 0; i < w->events; i++) {
		if (!totals[i].measured || !w->supported[i])
			continue;
		pms_json_open(w->json, name_of(w, i), '{');
		write_amount(w, "total", i, totals[i].total);
		/* The time for which this event was counted, scaled to exclude probe overhead. */
		write_amount(w, "covered", 0,
			     (unsigned __int128)PMS_MIN(totals[i].covered, totals[0].covered) *
				     totals[0].total / PMS_MAX(totals[0].covered, 1));
		if (!totals[i].multiplexed)
			write_amount(w, "outside", i, PMS_MIN(totals[i].outside, totals[i].total));
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, '}');
}

/* Keys and paths */

static const struct pms_part *parts_of(const struct pms_row_copy *copy)
{
	return (const void *)((const char *)copy->row +
			      ((char *)pms_row_parts(&copy->head) - (char *)&copy->head));
}

static void format_part(const struct pms_writer *w, struct pms_text *text, struct pms_part part)
{
	static const char *const marks[] = {[PMS_PART_MORE_FRAMES] = "(more)",
					    [PMS_PART_CUT] = "(cut)",
					    [PMS_PART_SIGNAL] = "(signal)",
					    [PMS_PART_VDSO] = "(vdso)"};
	const char *name = (const char *)(parts_of(w->copy) + w->copy->head.part_count);
	size_t room = (const char *)w->copy->row + pms_row_size(&w->copy->head) - name;

	/* A label lies after the NUL of the name, which may be empty. */
	for (bool in_name = part.kind == PMS_KEY_LABEL; in_name && room; room--)
		in_name = *name++;
	if (part.text)
		pms_text_add(text, "%s", pms_arena_text(w->arena, part.text));
	else if (part.kind == PMS_KEY_NAME || part.kind == PMS_KEY_LABEL)
		pms_text_add(text, "%.*s", (int)PMS_MIN(room, PMS_KEY_NAME_MAX), name);
	else if (part.kind < PMS_COUNT(marks) && marks[part.kind])
		pms_text_add(text, "%s", marks[part.kind]);
	else if (part.kind == PMS_KEY_CALLEE && !part.value)
		pms_text_add(text, "(null pointer)");
	else if (!(part.kind == PMS_KEY_CALLEE || part.kind == PMS_PART_FRAME) ||
		 !w->how->name_address || !w->how->name_address(w->how->context, part.value, text))
		pms_text_add(text,
			     part.kind == PMS_KEY_SIGNED     ? "%ld"
			     : part.kind == PMS_KEY_UNSIGNED ? "%lu"
							     : "0x%lx",
			     part.value);
}

void pms_report_key(const struct pms_writer *w)
{
	const struct pms_row *head = &w->copy->head;
	const struct pms_part *parts = parts_of(w->copy);
	char buffer[KEY_MAX];
	struct pms_text text = PMS_TEXT(buffer);
	unsigned at = 0;
	bool is_cut = false;

	if (head->flags & PMS_ROW_KINDS)
		pms_json_text(w->json, "key",
			      head->flags & PMS_ROW_OVERFLOW ? "(other)"
			      : head->flags & PMS_ROW_NULL   ? "(null pointer)"
							     : "(wild pointer)");
	for (; at < head->part_count && parts[at].kind < PMS_PART_FRAME; at++) {
		pms_text_add(&text, at ? ":" : "");
		format_part(w, &text, parts[at]);
		is_cut |= parts[at].is_cut;
	}
	if (is_cut)
		pms_json_bool(w->json, "cut", true);
	if (at && !(head->flags & PMS_ROW_KINDS))
		pms_json_text(w->json, "key", buffer);
}

static void write_frames(const struct pms_writer *w)
{
	const struct pms_row *head = &w->copy->head;
	const struct pms_part *parts = parts_of(w->copy);
	char buffer[KEY_MAX];
	unsigned at = 0;

	while (at < head->part_count && parts[at].kind < PMS_PART_FRAME)
		at++;
	if (at == head->part_count)
		return;
	pms_json_open(w->json, "through", '[');
	for (unsigned i = head->part_count; i-- > at;) {
		struct pms_text text = PMS_TEXT(buffer);

		format_part(w, &text, parts[i]);
		pms_json_text(w->json, NULL, buffer);
	}
	pms_json_close(w->json, ']');
}

/* Distributions */

static void write_slow_call(const struct pms_writer *w, const struct pms_slow_call *call)
{
	const struct pms_setup_record *setup = w->copy->setup;

	pms_json_open(w->json, NULL, '{');
	write_amount(w, "at_ns", 0, saturating_sub(call->at, w->header->origin_clock));
	pms_json_number(w->json, "items", call->items);
	pms_json_open(w->json, "events", '{');
	write_amount(w, name_of(w, 0), 0, call->values[0]);
	for (unsigned kind = 0; kind < PMS_COUNT(call->lanes); kind++) {
		struct pms_lane lane = setup->lanes[call->lanes[kind] % PMS_LANES_MAX];

		for (unsigned i = 0; call->lanes[kind] && i < PMS_MIN(lane.count, PMS_COUNTERS_MAX);
		     i++)
			if (lane.events[i] && lane.events[i] < w->events &&
			    w->supported[lane.events[i]])
				pms_json_number(w->json, name_of(w, lane.events[i]),
						call->values[(lane.column + i) % PMS_COLUMNS_MAX]);
	}
	pms_json_close(w->json, '}');
	pms_json_close(w->json, '}');
}

static void write_latency(const struct pms_writer *w, const struct pms_histograms *detail)
{
	uint64_t longest = 0, highest = 0;

	pms_json_open(w->json, "latency", '{');
	pms_json_open(w->json, "buckets", '[');
	for (unsigned i = 0; i < PMS_LATENCY_BUCKETS; i++) {
		if (!detail->latencies[i])
			continue;
		highest = pms_latency_middle(i);
		pms_json_open(w->json, NULL, '[');
		write_amount(w, NULL, 0, highest);
		pms_json_number(w->json, NULL, detail->latencies[i]);
		pms_json_close(w->json, ']');
	}
	pms_json_close(w->json, ']');
	for (unsigned i = 0; i < PMS_SLOW_CALLS; i++)
		longest = PMS_MAX(longest, w->copy->slowest[i].values[0]);
	/*
	 * Use the slowest call only if it agrees with the histogram: a reset may have cleared it
	 * while it was being recorded.
	 */
	write_amount(w, "max", 0,
		     pms_latency_bucket(longest) == pms_latency_bucket(highest) ? longest
										: highest);
	pms_json_close(w->json, '}');
}

static void write_detail(const struct pms_writer *w)
{
	const struct pms_histograms *detail = &w->copy->histograms;

	write_latency(w, detail);
	pms_json_open(w->json, "slowest", '[');
	for (unsigned i = 0; i < PMS_SLOW_CALLS; i++)
		if (w->copy->slowest[i].values[0])
			write_slow_call(w, &w->copy->slowest[i]);
	pms_json_close(w->json, ']');
	if (!(w->copy->head.flags & PMS_ROW_IDLE))
		return;
	pms_json_open(w->json, "batches", '[');
	for (unsigned i = 0; i < PMS_BATCH_BUCKETS; i++) {
		if (!detail->batches[i].calls)
			continue;
		pms_json_open(w->json, NULL, '{');
		pms_json_number(w->json, "from", 1ULL << i);
		pms_json_number(w->json, "calls", detail->batches[i].calls);
		pms_json_number(w->json, "items", detail->batches[i].items);
		write_amount(w, "time", 0, detail->batches[i].time);
		pms_json_close(w->json, '}');
	}
	pms_json_close(w->json, ']');
}

/* Rows */

static void write_figures(const struct pms_writer *w, unsigned event,
			  const struct pms_figures *figures)
{
	pms_json_open(w->json, name_of(w, event), '{');
	pms_json_number(w->json, "measured", figures->sums.measured);
	pms_json_number(w->json, "outer", figures->sums.outer);
	pms_json_number(w->json, "items", figures->sums.items);
	write_amount(w, "total", event, figures->sums.total);
	write_amount(w, "self", event, figures->sums.self);
	pms_json_number(w->json, "idle", figures->sums.idle);
	write_amount(w, "idle_total", event, figures->sums.idle_total);
	write_amount(w, "total_probe", event, figures->total_probe);
	write_amount(w, "self_probe", event, figures->self_probe);
	write_amount(w, "idle_probe", event, figures->idle_probe);
	write_amount(w, "noise", event, figures->noise);
	if (event)
		write_amount(w, "covered", 0, figures->covered);
	pms_json_close(w->json, '}');
}

/*
 * A thread that is blocked publishes nothing, so a snapshot goes by when the row's latest call
 * began. If no other began since, all that time is its own. A recursion began earlier still.
 */
static void write_open_time(const struct pms_writer *w, uint64_t last_entry)
{
	const struct pms_row *head = &w->copy->head;
	struct pms_cell open = w->copy->open;

	if (w->how->clock && head->entered) {
		uint64_t age = saturating_sub(w->how->clock, head->entered);

		write_amount(w, "open_for", 0, PMS_MAX(age, open.total));
		open.total = PMS_MAX(open.total, age);
		if (head->entered == last_entry && head->nesting.open == 1 &&
		    !pms_row_lane(head, 1)->nested)
			open.self = open.total;
	}
	if (!open.total && !open.self)
		return;
	pms_json_open(w->json, "open_time", '{');
	write_amount(w, "self", 0, open.self);
	write_amount(w, "total", 0, open.total);
	pms_json_close(w->json, '}');
}

static void write_untimed(const struct pms_writer *w, const struct pms_unfinished *unfinished)
{
	static const char *const names[PMS_UNTIMED_REASONS] = {
		[PMS_UNTIMED_STACK_SWITCH] = "stack_switch",
		[PMS_UNTIMED_UNSEEN_JUMP] = "unseen_jump",
		[PMS_UNTIMED_DEPTH] = "depth",
		[PMS_UNTIMED_CALL_SITES] = "call_sites",
		[PMS_UNTIMED_IN_HANDLER] = "in_handler",
		[PMS_UNTIMED_EVENTS_CHANGED] = "events_changed",
		[PMS_UNTIMED_NO_RESULT] = "no_result",
	};
	bool opened = false;

	for (unsigned i = 0; i < PMS_UNTIMED_REASONS; i++) {
		if (!unfinished->untimed[i])
			continue;
		if (!opened)
			pms_json_open(w->json, "untimed", '{');
		opened = true;
		pms_json_number(w->json, names[i], unfinished->untimed[i]);
	}
	if (opened)
		pms_json_close(w->json, '}');
}

/* Rounded down. The library has no floating point. */
static uint64_t square_root(unsigned __int128 square)
{
	uint64_t root = 0;

	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

/* A sum of times from which estimates of the probes' cost were taken can be a little below 0. */
static void write_time(const struct pms_writer *w, const char *key, uint64_t time)
{
	write_amount(w, key, 0, (int64_t)time < 0 ? 0 : time);
}

static void write_draws(const struct pms_writer *w, const struct pms_hook_record *hook,
			const struct pms_draws *draws)
{
	static const struct pms_draws none;
	const struct pms_draws *usable = pms_draws_are_too_short(draws) ? &none : draws;
	bool is_auto = w->header->samples_automatically;
	struct pms_cell exact = {0};
	uint64_t from = w->copy->head.calls;
	struct pms_figures time;

	if (is_auto ? !hook->is_dropped && !draws->in_skipped
		    : hook->method == PMS_METHOD_ENTRY_ONLY)
		return;
	if (is_auto && pms_figures_of(&time, w->arena, w->copy, hook, 0)) {
		uint64_t early =
			saturating_sub(time.sums.measured + time.sums.idle, draws->late_calls);

		from = hook->is_dropped ? saturating_sub(from, early) : 0;
		exact.self = time.sums.self - time.self_probe - draws->late_time.self;
		exact.total = time.sums.total - time.total_probe - draws->late_time.total;
	}
	pms_json_open(w->json, "draws", '{');
	pms_json_number(w->json, "from", PMS_MAX(from, draws->calls));
	pms_json_number(w->json, "calls", usable->calls);
	write_time(w, "self", usable->time.self);
	write_time(w, "total", usable->time.total);
	write_time(
		w, "norm",
		square_root(((unsigned __int128)usable->squares_high << 32) + usable->squares_low));
	write_time(w, "exact_self", exact.self);
	write_time(w, "exact_total", exact.total);
	write_time(w, "in_skipped", draws->in_skipped);
	pms_json_close(w->json, '}');
}

/* Checks the sums as well as `calls`: a call that was open at a reset adds only to the sums. */
static bool is_empty(const struct pms_row *head)
{
	for (unsigned i = 0; i < head->word_count; i++)
		if (pms_row_words(head)[i])
			return false;
	return true;
}

static void write_row(const struct pms_writer *w, pms_ref ref, const struct pms_hook_record *hook,
		      bool live, uint64_t last_entry)
{
	const struct pms_row *head = &w->copy->head;
	struct pms_figures figures;

	pms_json_line(w->json);
	pms_json_open(w->json, NULL, '{');
	pms_json_number(w->json, "hook", hook->id);
	if (w->header->callgraph)
		pms_json_number(w->json, "id", ref);
	if (head->parent)
		pms_json_number(w->json, "parent", head->parent);
	pms_report_key(w);
	write_frames(w);
	pms_json_open(w->json, "events", '{');
	for (unsigned i = 0; i < w->events; i++)
		if (w->supported[i] && pms_figures_of(&figures, w->arena, w->copy, hook, i))
			write_figures(w, i, &figures);
	pms_json_close(w->json, '}');
	if (head->flags & PMS_ROW_DETAIL && w->events)
		write_detail(w);
	if (live && head->nesting.open)
		write_open_time(w, last_entry);
	if (w->copy->unfinished)
		write_untimed(w, w->copy->unfinished);
	if (w->copy->draws && w->events)
		write_draws(w, hook, w->copy->draws);
	pms_json_number(w->json, "calls", head->calls);
	pms_json_number(w->json, "open", live ? head->nesting.open : 0);
	pms_json_close(w->json, '}');
}

void pms_report_rows(const struct pms_writer *w, const struct pms_thread_record *thread, bool live)
{
	const struct pms_row *row;
	uint64_t last_entry = 0;

	if (live && w->how->clock)
		PMS_ARENA_EACH(w->arena, &thread->rows, row, sizeof(*row))
			last_entry = PMS_MAX(last_entry, pms_load(&row->entered));
	PMS_ARENA_EACH(w->arena, &thread->rows, row, sizeof(*row)) {
		const struct pms_hook_record *hook =
			pms_arena_at(w->arena, row->hook, sizeof(*hook));

		/*
		 * A hook that was added after the list of hooks was written is left for the next
		 * report.
		 */
		if (hook && hook->id < w->hooks &&
		    pms_figures_copy(w->copy, w->arena, row_ref, w->how->resets) &&
		    (w->header->callgraph || (live && w->copy->head.nesting.open) ||
		     !is_empty(&w->copy->head)))
			write_row(w, row_ref, hook, live, last_entry);
	}
}
