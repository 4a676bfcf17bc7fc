/* The HTML report's charts over time: the timeline of intervals, and a waterfall for each slow
 * call. */
#include <math.h>

#include "export/charts.h"
#include "render/slow.h"
#include "render/units.h"
#include "tool.h"

#define CURVES 5
#define WATERFALLS 50
#define OPEN_WATERFALLS 3

enum measure { RATE, COST, P99, MEASURES };

struct chart {
	struct page *page;
	struct rollup intervals;
	const struct line *lines[CURVES]; /* the costliest callees of all intervals together */
	size_t count;
	uint64_t start_ns, end_ns;
};

/* NAN if the interval did not measure it. */
static double measure_of(const struct chart *chart, enum measure measure,
			 const struct section *section, size_t curve)
{
	const struct line *line = section_line(section, chart->lines[curve]->callee);
	struct sums time =
		line ? figures_sums(&line->figures, chart->intervals.time) : (struct sums){0};

	if (measure == RATE)
		return line ? 1e9 * (double)line->figures.calls /
				       fmax((double)section->process->duration_ns, 1)
			    : 0;
	if (measure == COST)
		return time.outer ? (double)time.total / (double)time.outer : NAN;
	return line && figures_have_latency(&line->figures)
		       ? (double)detail_percentile(line->figures.detail, 990)
		       : NAN;
}

static char *value_text(enum measure measure, double value)
{
	return measure == RATE ? format_amount(value) : format_time(value);
}

static double x_of(const struct chart *chart, uint64_t time_ns)
{
	return 100 * (double)(time_ns - chart->start_ns) /
	       fmax((double)(chart->end_ns - chart->start_ns), 1);
}

/* A log scale spans an even number of decades, and a linear one starts at zero. */
struct scale {
	double low, high;
	bool is_log;
};

/* The scale that holds these values, with round numbers at its ends and in its middle. */
static struct scale round_scale(struct scale scale)
{
	double bottom = floor(log10(fmax(scale.low, 1))), step = pow(10, floor(log10(scale.high)));
	double decades = 2 * fmax(ceil((log10(scale.high) - bottom) / 2), 1);

	return scale.is_log ? (struct scale){pow(10, bottom), pow(10, bottom + decades), true}
			    : (struct scale){0, ceil(scale.high / step) * step, false};
}

static double y_of(struct scale scale, double value)
{
	double share =
		scale.is_log ? log(fmax(value, scale.low) / scale.low) / log(scale.high / scale.low)
			     : value / scale.high;

	return 98 - 96 * share;
}

static void draw_curve(const struct chart *chart, enum measure measure, size_t curve,
		       struct scale scale)
{
	bool is_drawing = false;

	put_html(chart->page, "<path class=\"%t\" data-name=\"%s\" d=\"",
		 format_text("c%zu", curve), chart->lines[curve]->label);
	TABLE_EACH(chart->intervals.sections, section) {
		const struct process *interval = section->process;
		double value = measure_of(chart, measure, section, curve);

		if (!isnan(value))
			put_html(chart->page, "%s%f %fH%f", is_drawing ? "L" : "M",
				 x_of(chart, interval->started_ns), y_of(scale, value),
				 x_of(chart, interval->started_ns + interval->duration_ns));
		is_drawing = !isnan(value);
	}
	put_html(chart->page, "\"/>\n");
}

static void draw_tooltips(const struct chart *chart, enum measure measure)
{
	TABLE_EACH(chart->intervals.sections, section) {
		const struct process *interval = section->process;
		double x = x_of(chart, interval->started_ns);
		char *text = format_moment(interval->started_ns);

		for (size_t curve = 0; curve < chart->count; curve++) {
			double value = measure_of(chart, measure, section, curve);
			char *amount = isnan(value) ? format_text("not measured")
						    : value_text(measure, value);

			append_text(&text, " | %s: %s", chart->lines[curve]->label, amount);
			free(amount);
		}
		put_html(chart->page,
			 "<rect x=\"%f\" width=\"%f\" height=\"100\"><title>%t</title></rect>", x,
			 x_of(chart, interval->started_ns + interval->duration_ns) - x, text);
	}
}

/* Counts of calls are exact, but their times may come from only some of them. */
static bool is_estimated(const struct chart *chart, enum measure measure)
{
	for (size_t curve = 0; measure != RATE && curve < chart->count; curve++)
		if (chart->lines[curve]->timing.is_estimate)
			return true;
	return false;
}

static void draw_measure(const struct chart *chart, enum measure measure)
{
	static const char *const titles[] = {
		"Calls a second", "Mean time of a call, with its callees, on a log scale",
		"p99, on a log scale"};
	struct scale scale = {INFINITY, 0, measure != RATE};

	TABLE_EACH(chart->intervals.sections, section) {
		for (size_t curve = 0; curve < chart->count; curve++) {
			scale.low = fmin(scale.low, measure_of(chart, measure, section, curve));
			scale.high = fmax(scale.high, measure_of(chart, measure, section, curve));
		}
	}
	if (scale.high <= 0)
		return;
	scale = round_scale(scale);
	put_html(
		chart->page,
		"<figure class=\"timeline\"><figcaption>%s%s</figcaption><div class=\"plot\">"
		"<div class=\"scale\"><span>%t</span><span>%t</span><span>%t</span></div>"
		"<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\">\n"
		"<path class=\"rules\" d=\"M0 2H100M0 50H100M0 0V100M25 0V100M50 0V100M75 0V100M100 0V100\"/>\n",
		titles[measure],
		is_estimated(chart, measure) ? "; estimated from the calls that were timed" : "",
		value_text(measure, scale.high),
		value_text(measure, scale.is_log ? sqrt(scale.low * scale.high) : scale.high / 2),
		value_text(measure, scale.low), titles[measure]);
	for (size_t curve = chart->count; curve--;)
		draw_curve(chart, measure, curve, scale);
	draw_tooltips(chart, measure);
	put_html(chart->page, "</svg><span></span><div class=\"axis\"><span>%t</span>",
		 format_moment(chart->start_ns));
	for (int quarter = 1; quarter <= 4; quarter++)
		put_html(chart->page, "<span>+%t</span>",
			 format_time((double)(chart->end_ns - chart->start_ns) * quarter / 4));
	put_html(chart->page, "</div></div></figure>\n");
}

/* Of the callees with more calls than there are intervals, the one with the most total time. That
 * is often the handler of a request. NULL if there is none. */
static const struct line *outermost_of(const struct chart *chart, const struct rollup *whole)
{
	const struct line *best = NULL;
	double most = 0;

	TABLE_EACH(whole->sections->callees, line) {
		double total = line_total(whole, line, whole->time);

		if (line->figures.calls > HASH_COUNT(chart->intervals.sections) && total > most) {
			best = line;
			most = total;
		}
	}
	return best;
}

/* The outermost callee, and then those with the most self time. */
static void choose_curves(struct chart *chart, const struct rollup *whole)
{
	const struct line *outermost = outermost_of(chart, whole);

	if (outermost)
		chart->lines[chart->count++] = outermost;
	for (size_t i = 0; i < whole->sections->line_count && chart->count < CURVES; i++)
		if (whole->sections->lines[i] != outermost)
			chart->lines[chart->count++] = whole->sections->lines[i];
}

void draw_timeline(struct page *page)
{
	const struct profile *intervals = page->profile->timeline;
	struct chart chart = {.page = page, .start_ns = UINT64_MAX};
	struct query query = page->rollup.query;
	struct rollup whole;

	if (!intervals)
		return;
	whole = rollup_make(intervals, query);
	query.by = BY_TIME;
	chart.intervals = rollup_make(intervals, query);
	if (whole.sections)
		choose_curves(&chart, &whole);
	TABLE_EACH(intervals->processes, interval) {
		chart.start_ns = PMS_MIN(chart.start_ns, interval->started_ns);
		chart.end_ns = PMS_MAX(chart.end_ns, interval->started_ns + interval->duration_ns);
	}
	put_html(page, "<h2>Over time</h2><div class=\"curves\">");
	for (size_t curve = 0; curve < chart.count; curve++)
		put_html(page, "<span class=\"%t\" data-name=\"%s\">%s</span>",
			 format_text("c%zu", curve), chart.lines[curve]->label,
			 chart.lines[curve]->label);
	put_html(page, "</div>\n");
	for (enum measure measure = RATE; measure < MEASURES; measure++)
		draw_measure(&chart, measure);
	put_html(
		page,
		"<p class=\"note\">The costliest callees. A call is in the interval in which it ended.</p>\n");
	rollup_free(&chart.intervals);
	rollup_free(&whole);
}

/* The tooltip of a bar. */
static char *describe_row(const struct page *page, const struct trace *trace,
			  const struct outline_row *row)
{
	const struct traced_call *call = row->call;
	char *text, *self;

	if (!call)
		return format_text("Calls that each took under a hundredth of the time");
	text = traced_call_name(call);
	self = format_time((double)call->costs[page->rollup.time].self);
	append_text(&text, ": %s self", self);
	for (int event = 0; event < (int)trace->event_count; event++)
		if (event != page->rollup.time && call->costs[event].total != NOT_READ)
			append_text(&text, ", %lu %s", call->costs[event].total,
				    page->profile->events[event].name);
	free(self);
	return text;
}

static void draw_bar(struct page *page, const struct trace *trace, const struct outline_row *row)
{
	bool is_costly = row->call && row->call->costs[page->rollup.time].self > trace->time / 10;
	double all = fmax((double)trace->time, 1);
	char *label = outline_row_label(row);

	put_html(
		page,
		"<div data-name=\"%s\" title=\"%t\"><span style=\"--d:%f\">%s</span><span>%t</span>"
		"<span><i class=\"%s\" style=\"margin-left:%f%;width:%f%\"></i></span></div>\n",
		label, describe_row(page, trace, row), (double)row->depth, label,
		format_time((double)row->time), is_costly ? "own" : "",
		fmin(100 * (double)row->drawn_after / all, 99.8), 100 * (double)row->time / all);
	free(label);
}

/* Names the call with the most self time, so that it shows while the waterfall is closed. */
static char *describe_culprit(const struct trace *trace, int time)
{
	const struct traced_call *most = trace->calls;
	char *label, *text;

	for (size_t i = 1; i < trace->call_count; i++)
		if (trace->calls[i].costs[time].self > most->costs[time].self)
			most = &trace->calls[i];
	label = traced_call_label(most);
	text = format_text("%.0f%% in %s",
			   100 * (double)most->costs[time].self / fmax((double)trace->time, 1),
			   most == trace->calls ? "its own code" : label);
	free(label);
	return text;
}

static void draw_waterfall(struct page *page, const struct trace *trace, bool is_open)
{
	size_t count;
	struct outline_row *rows = trace_outline(trace, page->rollup.time, &count);

	put_html(page, "<details class=\"waterfall\"%s><summary>%t <small>%t</small></summary>\n",
		 is_open ? " open" : "", trace_title(page->profile, trace),
		 describe_culprit(trace, page->rollup.time));
	for (size_t i = 0; i < count; i++)
		draw_bar(page, trace, &rows[i]);
	print_unlisted(page->view, trace);
	put_html(page, "</details>\n");
	free(rows);
}

void draw_waterfalls(struct page *page)
{
	size_t count = 0;

	if (!page->profile->slower_than)
		return;
	put_html(page, "<h2>Slow calls</h2><div id=\"tails\">");
	print_tails(page->view, page->profile);
	put_html(page, "</div>\n");
	TABLE_EACH(page->profile->traces, trace) {
		if (count == WATERFALLS)
			break;
		draw_waterfall(page, trace, count++ < OPEN_WATERFALLS);
	}
	if (count)
		put_html(
			page,
			"<p class=\"note\">An orange bar has over a tenth of the time in its own code.%s</p>\n",
			count < HASH_COUNT(page->profile->traces)
				? " 'pmshim report --slow' has the other slow calls."
				: "");
}
