#include "render/cells.h"

#include <math.h>

#include "render/units.h"
#include "tool.h"

/* Below this share of a row's time, the table says how much of it an event covered. */
#define FULL_COVERAGE 0.99

static double scale_of(const struct record *record)
{
	return rollup_scale(&record->page->rollup, record->figures, record->event);
}

bool record_is_sampled(const struct record *record)
{
	return record->line->timing.is_sampled;
}

/* Whether a sum has only the calls that were timed, because nothing could be scaled from them. */
static bool is_lower_bound(const struct record *record)
{
	const struct page *page = record->page;

	if (record_is_time(record) && record->line->timing.is_lower_bound)
		return true;
	if (record_is_time(record) && record->line->timing.is_sampled)
		return false;
	return page->profile->has_auto_sampling &&
	       figures_sums(record->figures, page->rollup.time).measured &&
	       figures_unread(record->figures, page->rollup.time);
}

static char *sum_text(const struct record *record, double sum, bool is_estimate, double noise)
{
	struct page *page = record->page;
	char *text = cost_text(page, record->event, sum, is_estimate);

	if (!isfinite(sum))
		return text;
	text = open_text(page, text,
			 record_is_time(record) && rare_of(record->figures)->open_time.total);
	text = mark_text(text, ">", is_lower_bound(record), &page->has_lower_bounds);
	return noise_text(page, text, sum, noise);
}

/* The self cost of the calls that ended, for each of `divisor` in the measured calls. */
static char *mean_self_text(const struct record *record, uint64_t divisor)
{
	const struct timing *timing = &record->line->timing;
	struct sums sums = record_sums(record);
	double self =
		record_is_time(record) ? timing->mean * (double)sums.measured : (double)sums.self;

	if (!sums.measured || !divisor)
		return cost_text(record->page, record->event, NAN, false);
	return noise_text(
		record->page,
		cost_text(record->page, record->event, self / (double)divisor,
			  record_is_time(record) ? timing->is_estimate : timing->is_sampled),
		self, (double)sums.noise);
}

static char *scaled_count_text(const struct record *record, uint64_t count, double scale)
{
	return estimate_text(record->page,
			     format_count(scale > 1 ? to_count((double)count * scale) : count),
			     scale > 1);
}

char *name_cell(const struct record *record)
{
	return checked(strdup(record->line->label));
}

char *module_cell(const struct record *record)
{
	return checked(strdup(record->line->module));
}

char *calls_cell(const struct record *record)
{
	return format_count(record->figures->calls);
}

char *call_rate_cell(const struct record *record)
{
	return cost_text(record->page, -1, record->line->call_rate, false);
}

char *self_cell(const struct record *record)
{
	const struct rollup *rollup = &record->page->rollup;

	return sum_text(record, line_self(rollup, record->line, record->event),
			line_is_estimate(rollup, record->line, record->event),
			line_noise(rollup, record->line, record->event));
}

char *error_cell(const struct record *record)
{
	if (!rare_of(record->figures)->draws.is_given || !record_is_sampled(record))
		return NULL;
	record->page->has_errors = true;
	return cost_text(record->page, record->event, record->line->timing.error, false);
}

/* If any line is an estimate, so is the table's sum, and so is every share of it. */
char *share_cell(const struct record *record)
{
	return percent_text(record->page,
			    line_self(&record->page->rollup, record->line, record->event),
			    record->section->all_self, record->section->has_estimates);
}

char *total_cell(const struct record *record)
{
	const struct rollup *rollup = &record->page->rollup;
	struct sums sums = record_sums(record);

	sums.noise = to_count(line_noise(rollup, record->line, record->event));
	return sum_text(record, line_total(rollup, record->line, record->event),
			record_is_sampled(record), sums_total_noise(sums));
}

char *per_call_cell(const struct record *record)
{
	return mean_self_text(record, record_sums(record).measured);
}

char *per_item_cell(const struct record *record)
{
	return record->line->has_items ? mean_self_text(record, record_sums(record).items) : NULL;
}

char *item_rate_cell(const struct record *record)
{
	struct sums sums = record_sums(record);
	double scale = scale_of(record);

	if (!record->line->has_items)
		return NULL;
	return cost_text(record->page, -1,
			 sums.measured || sums.idle ? record->line->item_rate * scale : NAN,
			 scale > 1);
}

char *items_cell(const struct record *record)
{
	struct sums sums = record_sums(record);

	if (!record->line->has_items)
		return NULL;
	return sums.measured || sums.idle ? scaled_count_text(record, sums.items, scale_of(record))
					  : cost_text(record->page, -1, NAN, false);
}

char *batch_cell(const struct record *record)
{
	struct sums sums = record_sums(record);

	if (!record->line->has_items)
		return NULL;
	return cost_text(record->page, -1,
			 sums.measured ? (double)sums.items / (double)sums.measured : NAN,
			 record_is_sampled(record));
}

char *idle_cell(const struct record *record)
{
	double scale = rollup_idle_scale(&record->page->rollup, record->figures);

	return record_sums(record).idle ? scaled_count_text(record, record_sums(record).idle, scale)
					: NULL;
}

/* A report has no noise for idle calls. It is at least a quarter of their probes' cost. */
char *idle_time_cell(const struct record *record)
{
	double scale = rollup_idle_scale(&record->page->rollup, record->figures);
	struct sums sums = record_sums(record);

	if (!sums.idle)
		return NULL;
	record->page->has_idle_time = true;
	return marked_text(record->page, record->event,
			   (struct cost){.value = (double)sums.idle_total * scale,
					 .noise = (double)sums.idle_probe / 4 * scale,
					 .measured = true,
					 .is_estimate = scale > 1});
}

char *open_time_cell(const struct record *record)
{
	struct open_time time = rare_of(record->figures)->open_time;

	return time.total ? cost_text(record->page, record->event, (double)time.self, false) : NULL;
}

char *open_cell(const struct record *record)
{
	return record->figures->open ? format_count(record->figures->open) : NULL;
}

char *untimed_cell(const struct record *record)
{
	uint64_t unread = figures_unread(record->figures, record->event);

	return unread ? format_count(unread) : NULL;
}

/* The calls that a counter missed. Blank if the clock missed as many, or if the report has
 * `covered`, which says the same as a share of time. */
char *unread_cell(const struct record *record)
{
	struct sums sums = record_sums(record);

	if (sums.covered ||
	    figures_sums(record->figures, record->page->rollup.time).measured <= sums.measured)
		return NULL;
	return untimed_cell(record);
}

char *covered_cell(const struct record *record)
{
	double covered = (double)record_sums(record).covered, raw = (double)record->line->raw_time;

	if (!record_sums(record).covered || covered >= FULL_COVERAGE * raw)
		return NULL;
	record->page->has_coverage = true;
	return covered < raw / 100 ? format_text("<1%%")
				   : format_text("%.0f%%", 100 * covered / raw);
}

static char *percentile_cell(const struct record *record, unsigned thousandths)
{
	if (!figures_have_latency(record->figures))
		return NULL;
	return call_time_text(record->page, record->line,
			      (double)detail_percentile(record->figures->detail, thousandths), 1);
}

char *median_cell(const struct record *record)
{
	return percentile_cell(record, 500);
}

char *p99_cell(const struct record *record)
{
	return percentile_cell(record, 990);
}

char *longest_cell(const struct record *record)
{
	return percentile_cell(record, 1000);
}
