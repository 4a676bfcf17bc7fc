/* The Trace Event format, which Perfetto opens. Its times are microseconds from the first start. */
#include "export/export.h"
#include "model/traces.h"
#include "render/json.h"
#include "tool.h"

/* Above any thread id. */
#define TRACK_STEP (1U << 22)

struct timeline {
	const struct profile *profile;
	struct json_object *events;
	uint64_t origin_ns;
};

static struct json_object *add_event(const struct timeline *timeline, const char *phase,
				     const char *name, uint64_t pid, uint64_t track)
{
	struct json_object *event = add_object(timeline->events, NULL);

	add_text(event, "ph", phase);
	add_text(event, "name", name);
	add_integer(event, "pid", true, pid);
	add_integer(event, "tid", true, track);
	return event;
}

/* A trace may have others inside it. A viewer cannot draw those twice on one track. */
static uint64_t track_of(const struct trace *trace)
{
	for (const struct trace *inner = trace->hh.next; inner; inner = inner->hh.next)
		if (inner->pid == trace->pid && inner->tid == trace->tid &&
		    inner->end_ns > trace->start_ns && inner->end_ns <= trace->end_ns)
			return trace->tid + TRACK_STEP;
	return trace->tid;
}

static void name_track(const struct timeline *timeline, const struct trace *trace, uint64_t track)
{
	const char *name = trace->process->program;

	TABLE_EACH(timeline->profile->threads, thread)
		if (thread->process == trace->process && thread->tid == trace->tid)
			name = thread->name;
	add_text(add_object(add_event(timeline, "M", "thread_name", trace->pid, track), "args"),
		 "name", name);
}

/* `end` is that of its caller. Rounding can put a call a nanosecond past it. */
static uint64_t add_call(const struct timeline *timeline, const struct trace *trace,
			 const struct traced_call *call, uint64_t track, uint64_t end)
{
	const struct profile *profile = timeline->profile;
	uint64_t start = PMS_MIN(call->drawn_after, end);
	char *name = traced_call_name(call);
	struct json_object *event = add_event(timeline, "X", name, trace->pid, track), *arguments;

	end = PMS_MIN(end,
		      start + traced_cost(trace, call, profile_find_event(profile, "time")).total);
	add_number(event, "ts", (double)(trace->start_ns - timeline->origin_ns + start) / 1e3);
	add_number(event, "dur", (double)(end - start) / 1e3);
	arguments = add_object(event, "args");
	for (size_t i = 0; i < trace->event_count; i++)
		if (call->costs[i].total != NOT_READ)
			add_integer(arguments, profile->events[i].name, true, call->costs[i].total);
	free(name);
	return end;
}

static void add_trace(const struct timeline *timeline, const struct trace *trace)
{
	uint64_t *ends = checked(calloc(trace->call_count + 1, sizeof(*ends)));
	uint64_t track = track_of(trace);

	name_track(timeline, trace, track);
	ends[0] = trace->time;
	for (const struct traced_call *call = trace->calls; call < trace->calls + trace->call_count;
	     call++)
		ends[call->depth + 1] = add_call(timeline, trace, call, track, ends[call->depth]);
	free(ends);
}

static void export_chrome_trace(struct export_context *context)
{
	const struct profile *profile = context->profile;
	struct json_object *root = checked(json_object_new_object());
	struct timeline timeline = {profile, add_array(root, "traceEvents"), UINT64_MAX};
	char *origin;

	TABLE_EACH(profile->processes, process) {
		timeline.origin_ns = PMS_MIN(timeline.origin_ns, process->started_ns);
		add_text(add_object(add_event(&timeline, "M", "process_name", process->pid,
					      process->pid),
				    "args"),
			 "name", process->program);
	}
	TABLE_EACH(profile->traces, trace)
		timeline.origin_ns = PMS_MIN(timeline.origin_ns, trace->start_ns);
	TABLE_EACH(profile->traces, trace)
		add_trace(&timeline, trace);
	add_text(root, "displayTimeUnit", "ns");
	origin = format_text("%lu", timeline.origin_ns);
	add_text(add_object(root, "otherData"), "origin_ns_since_1970", origin);
	free(origin);
	print_json(context->out, root);
	if (!profile->slower_than)
		complain(
			"chrome-trace: the timeline is empty, because the reports have no traces; repeat the run with --slower-than 10ms");
}

const struct exporter chrome_trace_exporter = {
	.name = "chrome-trace",
	.summary = "a timeline of slow calls, for Perfetto",
	.write = export_chrome_trace,
};
