#include "render/cells.h"

#include <math.h>

#include "render/units.h"
#include "tool.h"

/* Below this share of a row's time, the table says how much of it an event covered. */
#define FULL_COVERAGE 0.99

static struct sums sums_of(const struct record *record)
{
	return figures_sums(record->figures, record->event);
}

static double scale_of(const struct record *record)
{
	return rollup_scale(&record->page->rollup, record->figures, record->event);
}

bool record_is_sampled(const struct record *record)
{
	return line_is_estimate(&record->page->rollup, record->line, record->page->rollup.time);
}

/* Puts ? before a cost that is within the probes' noise. */
static char *mark_noise(const struct record *record, char *text)
{
	return mark_text(text, "?",
			 line_is_noise(&record->page->rollup, record->line, record->event),
			 &record->page->has_noise);
}

/* A sum, after > if PMSHIM_SAMPLE=auto stopped timing the function, so that it is a lower bound. */
static char *sum_text(const struct record *record, double sum, bool is_estimate)
{
	struct page *page = record->page;
	struct sums time = figures_sums(record->figures, page->rollup.time);
	bool is_lower_bound =
		page->profile->has_auto_sampling && time.measured && isfinite(sum) &&
		record->figures->calls > time.measured + time.idle + record->figures->open;

	return mark_text(cost_text(page, record->event, sum, is_estimate), ">", is_lower_bound,
			 &page->has_lower_bounds);
}

static char *mean_self_text(const struct record *record, uint64_t divisor)
{
	struct sums sums = sums_of(record);
	double mean = sums.measured && divisor ? (double)sums.self / (double)divisor : NAN;

	return mark_noise(record,
			  cost_text(record->page, record->event, mean, record_is_sampled(record)));
}

static char *scaled_count_text(const struct record *record, uint64_t count)
{
	double scale = scale_of(record);

	return estimate_text(record->page,
			     format_count(scale > 1 ? to_count((double)count * scale) : count),
			     scale > 1);
}

char *name_cell(const struct record *record)
{
	return format_text("%s", record->line->label);
}

char *module_cell(const struct record *record)
{
	return format_text("%s", record->line->module);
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

	return mark_noise(record, sum_text(record, line_self(rollup, record->line, record->event),
					   line_is_estimate(rollup, record->line, record->event)));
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
	return sum_text(record, line_total(&record->page->rollup, record->line, record->event),
			record_is_sampled(record));
}

char *per_call_cell(const struct record *record)
{
	return mean_self_text(record, sums_of(record).measured);
}

char *per_item_cell(const struct record *record)
{
	return record->line->has_items ? mean_self_text(record, sums_of(record).items) : NULL;
}

char *item_rate_cell(const struct record *record)
{
	struct sums sums = sums_of(record);
	double scale = scale_of(record);

	if (!record->line->has_items)
		return NULL;
	return cost_text(record->page, -1,
			 sums.measured || sums.idle ? record->line->item_rate * scale : NAN,
			 scale > 1);
}

char *items_cell(const struct record *record)
{
	struct sums sums = sums_of(record);

	if (!record->line->has_items)
		return NULL;
	return sums.measured || sums.idle ? scaled_count_text(record, sums.items)
					  : cost_text(record->page, -1, NAN, false);
}

char *batch_cell(const struct record *record)
{
	struct sums sums = sums_of(record);

	if (!record->line->has_items)
		return NULL;
	return cost_text(record->page, -1,
			 sums.measured ? (double)sums.items / (double)sums.measured : NAN,
			 record_is_sampled(record));
}

char *idle_cell(const struct record *record)
{
	return sums_of(record).idle ? scaled_count_text(record, sums_of(record).idle) : NULL;
}

char *open_cell(const struct record *record)
{
	return record->figures->open ? format_count(record->figures->open) : NULL;
}

char *untimed_cell(const struct record *record)
{
	struct sums sums = sums_of(record);
	uint64_t read = sums.measured + sums.idle + record->figures->open;

	return read < record->figures->calls ? format_count(record->figures->calls - read) : NULL;
}

/* The calls that a counter missed. Blank if the clock missed as many, or if the report has
 * `covered`, which says the same as a share of time. */
char *unread_cell(const struct record *record)
{
	struct sums sums = sums_of(record);

	if (sums.covered ||
	    figures_sums(record->figures, record->page->rollup.time).measured <= sums.measured)
		return NULL;
	return untimed_cell(record);
}

char *covered_cell(const struct record *record)
{
	double covered = (double)sums_of(record).covered, raw = (double)record->line->raw_time;

	if (!sums_of(record).covered || covered >= FULL_COVERAGE * raw)
		return NULL;
	record->page->has_coverage = true;
	return covered < raw / 100 ? format_text("<1%%")
				   : format_text("%.0f%%", 100 * covered / raw);
}
