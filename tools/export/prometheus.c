/* Prometheus's text format. No counter is scaled, and what was not measured has no series. */
#include <math.h>

#include "export/export.h"
#include "tool.h"

#define FIELD(name) offsetof(struct sums, name)

enum events { TIME, COUNTERS, ALL };

static const struct family {
	const char *name, *help;
	enum events events;
	size_t value, condition; /* offsets in struct sums; a series needs a nonzero condition */
} families[] = {
	{"measured_calls", "Calls that the event measured, idle ones aside.", ALL, FIELD(measured),
	 FIELD(measured)},
	{"outer_calls", "Measured calls that were not inside another of the callee.", ALL,
	 FIELD(outer), FIELD(outer)},
	{"items", "Items in the measured calls.", ALL, FIELD(items), FIELD(items)},
	{"idle_calls", "Calls that handled no items.", TIME, FIELD(idle), FIELD(idle)},
	{"idle_seconds", "Time in the idle calls, with callees.", TIME, FIELD(idle_total),
	 FIELD(idle)},
	{"self_seconds", "Time in the measured calls, without hooked callees.", TIME, FIELD(self),
	 FIELD(measured)},
	{"inclusive_seconds", "Time in the outer calls, with callees.", TIME, FIELD(total),
	 FIELD(outer)},
	{"self_events", "The event in the measured calls, without hooked callees.", COUNTERS,
	 FIELD(self), FIELD(measured)},
	{"inclusive_events", "The event in the outer calls, with callees.", COUNTERS, FIELD(total),
	 FIELD(outer)},
};

static void put_label(FILE *out, char before, const char *name, const char *value)
{
	char *safe = printable(value);

	fprintf(out, "%c%s=\"", before, name);
	for (const char *c = safe; *c; c++)
		fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	fputc('"', out);
	free(safe);
}

/* Writes the series' name and its common labels, without the closing brace. */
static void begin_series(const struct export_context *context, const char *name, const char *suffix,
			 const struct line *line)
{
	const struct function *function = line->callee->function;

	fprintf(context->out, "pmshim_%s%s", name, suffix);
	put_label(context->out, '{', "program", context->profile->longest->program);
	put_label(context->out, ',', "module", line->module);
	put_label(context->out, ',', "callee", line->full_label);
	/* A C++ constructor's variants demangle to one name, so the symbol tells them apart. */
	if (strcmp(function->symbol, function->name) != 0)
		put_label(context->out, ',', "symbol", function->symbol);
}

static void end_series(FILE *out, uint64_t value, bool is_seconds)
{
	if (is_seconds)
		fprintf(out, "} %llu.%09llu\n", value / PMS_NS_PER_SECOND,
			value % PMS_NS_PER_SECOND);
	else
		fprintf(out, "} %lu\n", value);
}

static void put_heading(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP pmshim_%s_total %s\n# TYPE pmshim_%s_total counter\n", name, help,
		name);
}

static void put_series(const struct export_context *context, const struct family *family,
		       const struct line *line, int event)
{
	struct sums sums = figures_sums(&line->figures, event);
	bool is_time = event == context->rollup.time;

	if (!*(uint64_t *)((char *)&sums + family->condition) ||
	    (family->events == ALL && event == context->rollup.samples) ||
	    (family->events == TIME && !is_time) ||
	    (family->events == COUNTERS && is_time && !context->profile->by_valgrind))
		return;
	begin_series(context, family->name, "_total", line);
	if (family->events != TIME)
		put_label(context->out, ',', "event", export_event_name(context, event));
	end_series(context->out, *(uint64_t *)((char *)&sums + family->value),
		   strstr(family->name, "seconds"));
}

static void put_latency(const struct export_context *context, const struct line *line)
{
	const struct detail *detail = line->figures.detail;

	for (size_t i = 0; i < PMS_COUNT(percentiles); i++) {
		begin_series(context, "call_seconds", "", line);
		fprintf(context->out, ",quantile=\"%g\"", percentiles[i].thousandths / 1000.0);
		end_series(context->out, detail_percentile(detail, percentiles[i].thousandths),
			   true);
	}
	begin_series(context, "call_seconds", "_count", line);
	end_series(context->out, detail->calls, false);
}

static void put_untimed(const struct export_context *context)
{
	put_heading(context->out, "untimed_calls", "Calls that could not be timed, by reason.");
	for (size_t i = 0; i < context->all->line_count; i++) {
		TABLE_EACH(rare_of(&context->all->lines[i]->figures)->untimed, untimed) {
			begin_series(context, "untimed_calls", "_total", context->all->lines[i]);
			put_label(context->out, ',', "reason", untimed->reason);
			end_series(context->out, untimed->calls, false);
		}
	}
}

static double open_self(const struct line *line)
{
	return rare_of(&line->figures)->open_time.total
		       ? (double)rare_of(&line->figures)->open_time.self
		       : NAN;
}

static double open_total(const struct line *line)
{
	return rare_of(&line->figures)->open_time.total
		       ? (double)rare_of(&line->figures)->open_time.total
		       : NAN;
}

static double estimated_self(const struct line *line)
{
	return line->timing.is_estimate ? line->timing.self : NAN;
}

/* `time_of` gives nanoseconds, or NAN for a line that has no series. */
static void put_gauge(const struct export_context *context, const char *name, const char *help,
		      double (*time_of)(const struct line *))
{
	fprintf(context->out, "# HELP pmshim_%s %s\n# TYPE pmshim_%s gauge\n", name, help, name);
	for (size_t i = 0; i < context->all->line_count; i++) {
		if (isnan(time_of(context->all->lines[i])))
			continue;
		begin_series(context, name, "", context->all->lines[i]);
		end_series(context->out, to_count(time_of(context->all->lines[i])), true);
	}
}

static void put_uncalibrated(const struct export_context *context)
{
	fputs("# HELP pmshim_uncalibrated 1 for an event from which the cost of the probes could not be taken.\n"
	      "# TYPE pmshim_uncalibrated gauge\n",
	      context->out);
	for (int event = 0; event < (int)context->profile->event_count; event++) {
		if (!export_is_uncalibrated(context, event))
			continue;
		fputs("pmshim_uncalibrated", context->out);
		put_label(context->out, '{', "program", context->profile->longest->program);
		put_label(context->out, ',', "event", export_event_name(context, event));
		end_series(context->out, 1, false);
	}
}

static void export_prometheus(struct export_context *context)
{
	const struct section *all = context->all;

	put_heading(context->out, "calls", "Every entry.");
	for (size_t i = 0; i < all->line_count; i++) {
		if (!line_has_calls(&context->rollup, all->lines[i]))
			continue;
		begin_series(context, "calls", "_total", all->lines[i]);
		end_series(context->out, all->lines[i]->figures.calls, false);
	}
	for (const struct family *family = families; family < families + PMS_COUNT(families);
	     family++) {
		if (context->profile->by_valgrind && strstr(family->name, "seconds"))
			continue;
		put_heading(context->out, family->name, family->help);
		for (size_t i = 0; i < all->line_count; i++)
			for (int event = 0; event < (int)context->profile->event_count; event++)
				put_series(context, family, all->lines[i], event);
	}
	put_untimed(context);
	put_uncalibrated(context);
	if (context->profile->by_valgrind)
		return;
	put_gauge(context, "open_self_seconds",
		  "Time so far in open calls, without hooked callees.", open_self);
	put_gauge(context, "open_inclusive_seconds", "Time so far in open calls, with callees.",
		  open_total);
	put_gauge(context, "estimated_self_seconds",
		  "Under sampling, the estimated self time of all calls that ended.",
		  estimated_self);
	fputs("# HELP pmshim_call_seconds The time of a measured call, with callees.\n"
	      "# TYPE pmshim_call_seconds summary\n",
	      context->out);
	for (size_t i = 0; i < all->line_count; i++)
		if (figures_have_latency(&all->lines[i]->figures))
			put_latency(context, all->lines[i]);
}

const struct exporter prometheus_exporter = {
	.name = "prometheus",
	.summary = "for a textfile collector or a push gateway",
	.write = export_prometheus,
};
