/* Loads a report's traces of slow calls. */
#include "model/loader.h"
#include "model/traces.h"
#include "segment/trace.h"
#include "tool.h"

static void load_costs(struct loader *loader, struct traced_call *call, const struct json *object)
{
	const struct json *events = get(loader, object, "events", JSON_OBJECT);
	const struct profile *profile = loader->profile;

	call->costs = checked(calloc(profile->event_count + 1, sizeof(*call->costs)));
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct json *cost =
			get_optional(loader, events, profile->events[i].name, JSON_OBJECT);

		call->costs[i].total = cost ? get_count(loader, cost, "total") : NOT_READ;
		call->costs[i].self = cost ? get_count(loader, cost, "self") : NOT_READ;
	}
	if (loader->time < 0 || profile->by_valgrind || call->costs[loader->time].total > INT64_MAX)
		reject(loader, "traces");
}

static void load_call(struct loader *loader, struct traced_call *call, const struct json *object)
{
	uint64_t hook =
		member(loader, object, "hook") ? get_count(loader, object, "hook") : UINT64_MAX;

	if (hook < loader->hook_count)
		call->function = loader->hooks[hook];
	else if (member(loader, object, "hook"))
		reject(loader, "hook");
	call->key = member(loader, object, "key") ? get_text(loader, object, "key") : NULL;
	call->sum_of = member(loader, object, "sum_of") ? get_count(loader, object, "sum_of") : 0;
	call->depth = get_count(loader, object, "depth");
	call->after = get_count(loader, object, "after");
	load_costs(loader, call, object);
}

static void load_trace(struct loader *loader, const struct json *object)
{
	const struct json *calls = get(loader, object, "calls", JSON_ARRAY);
	struct trace trace = {.call_count = json_length(calls),
			      .event_count = loader->profile->event_count};
	size_t count = 0;

	if (!trace.call_count || trace.call_count > pms_trace_capacity(1)) {
		reject(loader, "calls");
		return;
	}
	trace.process = get_process(loader, object, "process");
	trace.tid = get_count(loader, object, "tid");
	trace.end_ns = get_count(loader, object, "end_ns");
	trace.unlisted = get_count(loader, object, "unlisted");
	trace.calls = checked(calloc(trace.call_count, sizeof(*trace.calls)));
	JSON_EACH(calls, call)
		load_call(loader, &trace.calls[count++], call);
	if (loader->bad_field)
		trace_free(&trace);
	else
		traces_add(loader->profile, trace, loader->time);
}

void load_traces(struct loader *loader, const struct json *report)
{
	const struct json *traces = get_optional(loader, report, "traces", JSON_ARRAY);
	struct profile *profile = loader->profile;
	uint64_t slower_than;

	if (!traces)
		return;
	slower_than = get_count(loader, report, "slower_than");
	if (!profile->slower_than || slower_than < profile->slower_than)
		profile->slower_than = slower_than;
	if (loader->is_merged)
		profile->lacks_traces |= get_bool(loader, report, "lacks_traces");
	else
		profile->lacks_traces |= json_length(traces) >= PMS_TRACES_MAX;
	JSON_EACH(traces, trace)
		if (!loader->bad_field && !member(loader, trace, "torn"))
			load_trace(loader, trace);
	traces_sort(profile);
}
