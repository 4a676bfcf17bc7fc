#include "segment/report_traces.h"

#include "segment/trace.h"

static void write_cell(const struct pms_writer *w, unsigned event, struct pms_cell cell)
{
	pms_json_open(w->json, pms_arena_text(w->arena, w->header->events[event].name), '{');
	pms_json_number(w->json, "total", pms_report_in_unit(w, event, cell.total));
	pms_json_number(w->json, "self", pms_report_in_unit(w, event, cell.self));
	pms_json_close(w->json, '}');
}

static void write_events(const struct pms_writer *w, const struct pms_setup_record *setup,
			 const struct pms_traced_call *call, unsigned columns)
{
	pms_json_open(w->json, "events", '{');
	write_cell(w, 0, call->cells[0]);
	for (unsigned source = 0; source < PMS_SOURCES; source++) {
		unsigned index = call->lanes[source] % PMS_LANES_MAX;
		struct pms_lane lane = setup->lanes[index];

		for (unsigned i = 0; index && i < PMS_MIN(lane.count, PMS_COUNTERS_MAX); i++)
			if (lane.events[i] && lane.events[i] < w->events &&
			    w->supported[lane.events[i]] && lane.column + i < columns)
				write_cell(w, lane.events[i], call->cells[lane.column + i]);
	}
	pms_json_close(w->json, '}');
}

static void write_call(const struct pms_writer *w, const struct pms_setup_record *setup,
		       const struct pms_traced_call *call, unsigned columns)
{
	const struct pms_hook_record *hook = pms_arena_at(w->arena, call->hook, sizeof(*hook));

	pms_json_line(w->json);
	pms_json_open(w->json, NULL, '{');
	if (hook && hook->id < w->hooks)
		pms_json_number(w->json, "hook", hook->id);
	if (call->row && pms_figures_copy(w->copy, w->arena, call->row, false))
		pms_report_key(w);
	if (!call->row)
		pms_json_number(w->json, "sum_of", call->count);
	pms_json_number(w->json, "depth", call->depth);
	pms_json_number(w->json, "after", pms_report_in_unit(w, 0, call->after));
	write_events(w, setup, call, columns);
	pms_json_close(w->json, '}');
}

/* A thread may replace the trace meanwhile. There is no room for a copy, so that is said last. */
static void write_trace(const struct pms_writer *w, const struct pms_trace *trace)
{
	uint32_t sequence = pms_acquire(&trace->sequence);
	struct pms_trace head = *trace;
	const struct pms_setup_record *setup = pms_arena_at(w->arena, head.setup, sizeof(*setup));

	if (sequence % 2 || !setup || !head.columns || head.columns > PMS_COLUMNS_MAX ||
	    !head.call_count || head.call_count > pms_trace_capacity(head.columns))
		return;
	pms_json_line(w->json);
	pms_json_open(w->json, NULL, '{');
	pms_json_number(w->json, "tid", (uint32_t)head.tid);
	pms_json_number(w->json, "end_ns", head.ended_ns);
	pms_json_number(w->json, "unlisted", head.unlisted);
	pms_json_open(w->json, "calls", '[');
	for (size_t i = 0; i < head.call_count; i++)
		write_call(w, setup, pms_trace_call(trace, head.columns, i), head.columns);
	pms_json_close(w->json, ']');
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (pms_load(&trace->sequence) != sequence)
		pms_json_bool(w->json, "torn", true);
	pms_json_close(w->json, '}');
}

void pms_report_traces(const struct pms_writer *w)
{
	if (!w->header->slower_than || !w->events)
		return;
	pms_json_line(w->json);
	pms_json_number(w->json, "slower_than", w->header->slower_than);
	pms_json_open(w->json, "traces", '[');
	for (unsigned i = 0; i < PMS_TRACES_MAX; i++) {
		const struct pms_trace *trace = pms_trace_at(w->arena, w->header, i);

		if (trace)
			write_trace(w, trace);
	}
	pms_json_close(w->json, ']');
}
