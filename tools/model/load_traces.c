/* Loads a report's traces of slow calls. */
#include "model/loader.h"
#include "model/traces.h"
#include "segment/trace.h"
#include "tool.h"

static void load_costs(struct loader *loader, struct traced_call *call, struct json_object *object)
{
	struct json_object *events = get(loader, object, "events", json_type_object);
	const struct profile *profile = loader->profile;

	call->costs = checked(calloc(profile->event_count + 1, sizeof(*call->costs)));
	for (size_t i = 0; i < profile->event_count; i++) {
		struct json_object *cost =
			get_optional(loader, events, profile->events[i].name, json_type_object);

		call->costs[i].total = cost ? get_count(loader, cost, "total") : NOT_READ;
		call->costs[i].self = cost ? get_count(loader, cost, "self") : NOT_READ;
	}
	if (loader->time < 0 || call->costs[loader->time].total > INT64_MAX)
		reject(loader, "traces");
}

static void load_call(struct loader *loader, struct traced_call *call, struct json_object *object)
{
	uint64_t hook = has(object, "hook") ? get_count(loader, object, "hook") : UINT64_MAX;

	if (hook < loader->hook_count)
		call->function = loader->hooks[hook];
	else if (has(object, "hook"))
		reject(loader, "hook");
	call->key = has(object, "key") ? get_text(loader, object, "key") : NULL;
	call->sum_of = has(object, "sum_of") ? get_count(loader, object, "sum_of") : 0;
	call->depth = get_count(loader, object, "depth");
	call->after = get_count(loader, object, "after");
	load_costs(loader, call, object);
}

static void load_trace(struct loader *loader, struct json_object *object)
{
	struct json_object *calls = get(loader, object, "calls", json_type_array);
	struct trace trace = {.call_count = length_of(calls),
			      .event_count = loader->profile->event_count};

	if (!trace.call_count || trace.call_count > pms_trace_capacity(1)) {
		reject(loader, "calls");
		return;
	}
	trace.process = get_process(loader, object, "process");
	trace.tid = get_count(loader, object, "tid");
	trace.end_ns = get_count(loader, object, "end_ns");
	trace.unlisted = get_count(loader, object, "unlisted");
	trace.calls = checked(calloc(trace.call_count, sizeof(*trace.calls)));
	for (size_t i = 0; i < trace.call_count; i++)
		load_call(loader, &trace.calls[i], json_object_array_get_idx(calls, i));
	if (loader->bad_field)
		trace_free(&trace);
	else
		traces_add(loader->profile, trace, loader->time);
}

void load_traces(struct loader *loader, struct json_object *report)
{
	struct json_object *traces = get_optional(loader, report, "traces", json_type_array);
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
		profile->lacks_traces |= length_of(traces) >= PMS_TRACES_MAX;
	for (size_t i = 0; i < length_of(traces) && !loader->bad_field; i++)
		if (!has(json_object_array_get_idx(traces, i), "torn"))
			load_trace(loader, json_object_array_get_idx(traces, i));
	traces_sort(profile);
}
