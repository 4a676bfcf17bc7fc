#include "model/traces.h"

#include "model/shorten.h"
#include "tool.h"

/* The outline of a trace with more calls than this has only those with a hundredth of its time. */
#define WHOLE_OUTLINE_CALLS 40

struct traced_cost traced_cost(const struct trace *trace, const struct traced_call *call, int event)
{
	if (event < 0 || (size_t)event >= trace->event_count)
		return (struct traced_cost){NOT_READ, NOT_READ};
	return call->costs[event];
}

size_t traced_call_end(const struct trace *trace, size_t index)
{
	size_t end = index + 1;

	while (end < trace->call_count && trace->calls[end].depth > trace->calls[index].depth)
		end++;
	return end;
}

static char *name_of(const struct traced_call *call, const char *function)
{
	char *name = format_text("%s", function);

	if (call->key)
		append_text(&name, ":%s", call->key);
	if (call->sum_of)
		append_text(&name, " (%lu short call%s)", call->sum_of, plural(call->sum_of));
	return name;
}

char *traced_call_name(const struct traced_call *call)
{
	return name_of(call, call->function ? call->function->name : "(other)");
}

char *traced_call_label(const struct traced_call *call)
{
	return call->function && call->function->trace_label
		       ? name_of(call, call->function->trace_label)
		       : traced_call_name(call);
}

void traces_label(struct profile *profile)
{
	struct traced_function {
		UT_hash_handle hh;
		const struct function *function;

		char *label;
	} *all = NULL;
	struct short_name *names;
	size_t count = 0;

	TABLE_EACH(profile->traces, trace) {
		for (size_t i = 0; i < trace->call_count; i++) {
			struct traced_function model = {.function = trace->calls[i].function};

			if (model.function)
				TABLE_GET(all, model, function);
		}
	}
	names = checked(calloc(HASH_COUNT(all) + 1, sizeof(*names)));
	TABLE_EACH(all, each)
		names[count++] = (struct short_name){.full = each->function->name,
						     .length = strlen(each->function->name),
						     .shortened = &each->label};
	shorten_names(names, count);
	TABLE_EACH(all, each)
		((struct function *)each->function)->trace_label =
			profile_text(profile, each->label);
	FREE_TABLE(all, free(element->label));
	free(names);
}

struct outline_row *trace_outline(const struct trace *trace, int time, size_t *count)
{
	struct outline_row *rows = checked(calloc(trace->call_count, sizeof(*rows))), *next = rows;
	uint64_t least = trace->call_count > WHOLE_OUTLINE_CALLS ? trace->time / 100 : 0;

	for (size_t i = 0; i < trace->call_count;) {
		const struct traced_call *call = &trace->calls[i];
		struct outline_row row = {NULL, call->depth, .drawn_after = call->drawn_after};
		bool is_short = i && call->costs[time].total < least;
		size_t end = is_short ? traced_call_end(trace, i) : i + 1;

		row.call = is_short ? NULL : call;
		if (!is_short || next[-1].call || next[-1].depth != call->depth)
			*next++ = row;
		next[-1].time += call->costs[time].total;
		for (; i < end; i++)
			next[-1].calls += is_short ? PMS_MAX(trace->calls[i].sum_of, 1) : 0;
	}
	*count = next - rows;
	return rows;
}

char *outline_row_label(const struct outline_row *row)
{
	return row->call ? traced_call_label(row->call)
			 : format_text("(%lu shorter call%s)", row->calls, plural(row->calls));
}

/* Makes each call at most one level deeper than the one that ended next. */
static void close_gaps_in_depth(struct trace *trace)
{
	size_t *open = checked(calloc(trace->call_count, sizeof(*open))), depth = 1;

	trace->calls[trace->call_count - 1].depth = 0;
	for (size_t i = trace->call_count - 1; i--;) {
		struct traced_call *call = &trace->calls[i];

		while (depth > 1 && open[depth - 1] >= call->depth)
			depth--;
		open[depth] = call->depth;
		call->depth = depth++;
	}
	free(open);
}

/* Before a call come its callers, and all that ended before its first callee did. */
static void put_in_order_of_entry(struct trace *trace)
{
	struct traced_call *ordered = checked(calloc(trace->call_count, sizeof(*ordered)));

	for (size_t i = 0; i < trace->call_count; i++) {
		size_t first = i;

		while (first && trace->calls[first - 1].depth > trace->calls[i].depth)
			first--;
		ordered[first + trace->calls[i].depth] = trace->calls[i];
	}
	free(trace->calls);
	trace->calls = ordered;
}

/* `after` still has the usual probes in it, and the calls of a sum were not one after another. */
static void lay_out_callees(struct trace *trace, size_t caller, int time)
{
	size_t end = traced_call_end(trace, caller);
	uint64_t earliest = trace->calls[caller].drawn_after, left = 0;
	uint64_t latest = earliest + trace->calls[caller].costs[time].total;

	for (size_t i = caller + 1; i < end; i = traced_call_end(trace, i))
		left += trace->calls[i].costs[time].total;
	for (size_t i = caller + 1; i < end; i = traced_call_end(trace, i)) {
		struct traced_call *call = &trace->calls[i];

		call->drawn_after =
			PMS_MAX(earliest, PMS_MIN(call->after, latest - PMS_MIN(latest, left)));
		earliest = call->drawn_after + call->costs[time].total;
		left -= call->costs[time].total;
	}
}

static int slowest_first(const struct trace *a, const struct trace *b)
{
	return a->time != b->time ? ASCENDING(b->time, a->time) : ASCENDING(a->end_ns, b->end_ns);
}

void traces_sort(struct profile *profile)
{
	HASH_SORT(profile->traces, slowest_first);
}

static void keep_slowest(struct profile *profile)
{
	struct trace *all;
	size_t count = 0;

	traces_sort(profile);
	all = profile->traces;
	profile->traces = NULL;
	profile->lacks_traces = true;
	FREE_TABLE(all, count++ < TRACES_KEPT ? (void)TABLE_GET(profile->traces, *element, end_ns)
					      : trace_free(element));
}

void traces_add(struct profile *profile, struct trace trace, int time)
{
	trace.pid = trace.process->pid;
	trace.origin_ns = trace.process->origin_ns;
	if (TABLE_FIND(profile->traces, trace, end_ns)) {
		trace_free(&trace);
		return;
	}
	close_gaps_in_depth(&trace);
	put_in_order_of_entry(&trace);
	for (size_t i = 0; i < trace.call_count; i++)
		lay_out_callees(&trace, i, time);
	trace.time = trace.calls->costs[time].total;
	trace.start_ns = trace.end_ns - PMS_MIN(trace.end_ns, trace.time);
	TABLE_GET(profile->traces, trace, end_ns);
	if (HASH_COUNT(profile->traces) > 2 * TRACES_KEPT)
		keep_slowest(profile);
}
