/* Writes the traces of a merged report. */
#include "model/save.h"
#include "model/traces.h"

static void write_call(struct pms_json *json, const struct profile *profile,
		       const struct trace *trace, const struct traced_call *call)
{
	pms_json_line(json);
	pms_json_open(json, NULL, '{');
	if (call->function)
		pms_json_number(json, "hook", call->function->hook);
	if (call->key)
		pms_json_text(json, "key", call->key);
	if (call->sum_of)
		pms_json_number(json, "sum_of", call->sum_of);
	pms_json_number(json, "depth", call->depth);
	pms_json_number(json, "after", call->after);
	pms_json_open(json, "events", '{');
	for (size_t i = 0; i < trace->event_count; i++) {
		if (call->costs[i].total == NOT_READ)
			continue;
		pms_json_open(json, profile->events[i].name, '{');
		pms_json_number(json, "total", call->costs[i].total);
		pms_json_number(json, "self", call->costs[i].self);
		pms_json_close(json, '}');
	}
	pms_json_close(json, '}');
	pms_json_close(json, '}');
}

/* Each call that has no callees is followed by the callers that end with it. */
static void write_in_order_of_ending(struct pms_json *json, const struct profile *profile,
				     const struct trace *trace)
{
	for (size_t last = 0; last < trace->call_count; last++) {
		size_t next_depth = last + 1 < trace->call_count ? trace->calls[last + 1].depth : 0;
		size_t depth = trace->calls[last].depth + 1;

		for (size_t i = last + 1; i-- && depth > next_depth;) {
			if (trace->calls[i].depth < depth) {
				depth = trace->calls[i].depth;
				write_call(json, profile, trace, &trace->calls[i]);
			}
		}
	}
}

void save_traces(struct pms_json *json, const struct profile *profile)
{
	if (!profile->slower_than)
		return;
	pms_json_line(json);
	pms_json_number(json, "slower_than", profile->slower_than);
	pms_json_bool(json, "lacks_traces", profile->lacks_traces);
	pms_json_open(json, "traces", '[');
	TABLE_EACH(profile->traces, trace) {
		pms_json_line(json);
		pms_json_open(json, NULL, '{');
		pms_json_number(json, "process", trace->process->id);
		pms_json_number(json, "tid", trace->tid);
		pms_json_number(json, "end_ns", trace->end_ns);
		pms_json_number(json, "unlisted", trace->unlisted);
		pms_json_open(json, "calls", '[');
		write_in_order_of_ending(json, profile, trace);
		pms_json_close(json, ']');
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
}
