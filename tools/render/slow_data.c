/* The traces of slow calls for scripts, as CSV and JSON. */
#include "render/csv.h"
#include "render/json.h"
#include "render/slow.h"
#include "tool.h"

static void put_call(const struct view *view, const struct profile *profile,
		     const struct trace *trace, size_t number, const struct traced_call *call)
{
	char *name = traced_call_name(call);

	for (int event = 0; event < (int)profile->event_count; event++) {
		struct traced_cost cost = traced_cost(trace, call, event);

		if (!event_is_in_rows(&profile->events[event]))
			continue;
		fprintf(view->out, "%zu,%zu,", number, call->depth);
		csv_text(view->out, name);
		fprintf(view->out, ",%lu,%lu,%lu,", trace->pid, trace->tid,
			trace->start_ns + call->drawn_after);
		csv_text(view->out, profile->events[event].name);
		if (cost.total == NOT_READ)
			fputs(",,\r\n", view->out);
		else
			fprintf(view->out, ",%lu,%lu\r\n", cost.total, cost.self);
	}
	free(name);
}

void render_slow_csv(const struct view *view, const struct profile *profile)
{
	size_t number = 0, listed = 0;

	fputs("trace,depth,callee,pid,tid,start,event,total,self\r\n", view->out);
	TABLE_EACH(profile->traces, trace) {
		number++;
		if (view_lists_trace(view, trace) && listed++ < view->row_limit)
			for (size_t i = 0; i < trace->call_count; i++)
				put_call(view, profile, trace, number, &trace->calls[i]);
	}
}

static void add_call(struct json_object *object, const struct profile *profile,
		     const struct trace *trace, const struct traced_call *call)
{
	struct json_object *events;

	add_text(object, "function", call->function ? call->function->name : NULL);
	add_text(object, "key", call->key);
	add_integer(object, "calls", true, PMS_MAX(call->sum_of, 1));
	add_bool(object, "is_sum", call->sum_of);
	add_integer(object, "depth", true, call->depth);
	add_integer(object, "start", true, trace->start_ns + call->drawn_after);
	events = add_object(object, "events");
	for (int event = 0; event < (int)profile->event_count; event++) {
		struct traced_cost cost = traced_cost(trace, call, event);
		struct json_object *pair;

		if (!event_is_in_rows(&profile->events[event]))
			continue;
		pair = add_object(events, profile->events[event].name);
		add_integer(pair, "total", cost.total != NOT_READ, cost.total);
		add_integer(pair, "self", cost.total != NOT_READ, cost.self);
	}
}

void render_slow_json(const struct view *view, const struct profile *profile)
{
	struct json_object *root = checked(json_object_new_object()), *traces;
	size_t listed = 0;

	add_integer(root, "slower_than", true, profile->slower_than);
	add_bool(root, "is_complete", !profile->lacks_traces);
	traces = add_array(root, "traces");
	TABLE_EACH(profile->traces, trace) {
		struct json_object *object, *calls;

		if (!view_lists_trace(view, trace) || listed++ >= view->row_limit)
			continue;
		object = add_object(traces, NULL);
		add_integer(object, "pid", true, trace->pid);
		add_integer(object, "tid", true, trace->tid);
		add_integer(object, "unlisted", true, trace->unlisted);
		calls = add_array(object, "calls");
		for (size_t i = 0; i < trace->call_count; i++)
			add_call(add_object(calls, NULL), profile, trace, &trace->calls[i]);
	}
	print_json(view->out, root);
}
