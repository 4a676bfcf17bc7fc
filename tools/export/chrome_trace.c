/* The Trace Event format, which Perfetto opens. Its times are microseconds from the first start. */
#include <math.h>

#include "export/export.h"
#include "model/traces.h"
#include "render/json.h"
#include "tool.h"

#define COUNTED_CALLEES 20
/* Above any thread id. */
#define TRACK_STEP (1U << 22)

struct writer {
	const struct profile *profile;
	struct json_object *events;
	uint64_t origin_ns;
};

static struct json_object *add_event(const struct writer *writer, const char *phase,
				     const char *name, uint64_t pid, uint64_t track)
{
	struct json_object *event = add_object(writer->events, NULL);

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

static void name_track(const struct writer *writer, const struct trace *trace, uint64_t track)
{
	const char *name = trace->process->program;

	TABLE_EACH(writer->profile->threads, thread)
		if (thread->process == trace->process->first && thread->tid == trace->tid)
			name = thread->name;
	add_text(add_object(add_event(writer, "M", "thread_name", trace->pid, track), "args"),
		 "name", name);
}

/* `end` is that of its caller. Rounding can put a call a nanosecond past it. */
static uint64_t add_call(const struct writer *writer, const struct trace *trace,
			 const struct traced_call *call, uint64_t track, uint64_t end)
{
	const struct profile *profile = writer->profile;
	uint64_t start = PMS_MIN(call->drawn_after, end);
	char *name = traced_call_name(call);
	struct json_object *event = add_event(writer, "X", name, trace->pid, track), *arguments;

	end = PMS_MIN(end,
		      start + traced_cost(trace, call, profile_find_event(profile, "time")).total);
	add_thousandths(event, "ts", trace->start_ns - writer->origin_ns + start);
	add_thousandths(event, "dur", end - start);
	arguments = add_object(event, "args");
	for (size_t i = 0; i < trace->event_count; i++)
		if (call->costs[i].total != NOT_READ)
			add_integer(arguments, profile->events[i].name, true, call->costs[i].total);
	free(name);
	return end;
}

static void add_trace(const struct writer *writer, const struct trace *trace)
{
	uint64_t *ends = checked(calloc(trace->call_count + 1, sizeof(*ends)));
	uint64_t track = track_of(trace);

	name_track(writer, trace, track);
	ends[0] = trace->time;
	for (const struct traced_call *call = trace->calls; call < trace->calls + trace->call_count;
	     call++)
		ends[call->depth + 1] = add_call(writer, trace, call, track, ends[call->depth]);
	free(ends);
}

/* A counter keeps its value until the next, so each interval gives one for every callee. */
static void add_counter(const struct writer *writer, const struct rollup *rollup,
			const struct section *whole, const struct section *section, bool is_rate)
{
	const struct process *interval = section->process;
	struct json_object *event = add_event(writer, "C", is_rate ? "calls/s" : "self time, ms/s",
					      interval->pid, interval->pid);
	struct json_object *values = add_object(event, "args");
	double seconds = fmax((double)interval->duration_ns, 1) / 1e9;

	add_thousandths(event, "ts", interval->started_ns - writer->origin_ns);
	for (size_t i = 0; i < PMS_MIN(whole->line_count, COUNTED_CALLEES); i++) {
		const struct line *line = section_line(section, whole->lines[i]->callee);
		double amount = !line	  ? 0
				: is_rate ? (double)line->figures.calls
					  : line_self(rollup, line, rollup->time) / 1e6;

		if (!isnan(amount))
			add_number(values, whole->lines[i]->label, amount / seconds);
	}
}

static void add_intervals(const struct writer *writer, const struct profile *intervals, bool raw)
{
	struct rollup whole = rollup_make(intervals, (struct query){.raw = raw});
	struct rollup rollup = rollup_make(intervals, (struct query){.by = BY_TIME, .raw = raw});

	TABLE_EACH(rollup.sections, section) {
		add_counter(writer, &rollup, whole.sections, section, true);
		add_counter(writer, &rollup, whole.sections, section, false);
	}
	rollup_free(&rollup);
	rollup_free(&whole);
}

static void export_chrome_trace(struct export_context *context)
{
	const struct profile *profile = context->profile;
	struct json_object *root = checked(json_object_new_object());
	struct writer writer = {profile, add_array(root, "traceEvents"), UINT64_MAX};
	char *origin;

	TABLE_EACH(profile->processes, process) {
		writer.origin_ns = PMS_MIN(writer.origin_ns, process->started_ns);
		add_text(add_object(add_event(&writer, "M", "process_name", process->pid,
					      process->pid),
				    "args"),
			 "name", process->program);
	}
	TABLE_EACH(profile->traces, trace)
		writer.origin_ns = PMS_MIN(writer.origin_ns, trace->start_ns);
	TABLE_EACH(profile->timeline ? profile->timeline->processes : NULL, interval)
		writer.origin_ns = PMS_MIN(writer.origin_ns, interval->started_ns);
	TABLE_EACH(profile->traces, trace)
		add_trace(&writer, trace);
	if (profile->timeline)
		add_intervals(&writer, profile->timeline, context->rollup.query.raw);
	add_text(root, "displayTimeUnit", "ns");
	origin = format_text("%lu", writer.origin_ns);
	add_text(add_object(root, "otherData"), "origin_ns_since_1970", origin);
	free(origin);
	print_json(context->out, root);
	if (!profile->slower_than && !profile->timeline)
		complain(
			"chrome-trace: the timeline is empty, because the reports have neither traces nor intervals; repeat the run with --slower-than 10ms or --interval 1");
}

const struct exporter chrome_trace_exporter = {
	.name = "chrome-trace",
	.summary = "slow calls and intervals, for Perfetto",
	.write = export_chrome_trace,
	.shows_intervals = true,
};
