#include "render/time_values.h"

#include <math.h>

#include "tool.h"

#define VALUE(name)                                                                                \
	struct value name(const struct record *record, MAYBE_UNUSED const struct column *column)

static bool is_time(const struct record *record)
{
	return record->event >= 0 && record->event == record->page->rollup.time;
}

static struct value exact(const struct record *record, bool is_known, uint64_t time)
{
	return (struct value){.kind = is_known && is_time(record) ? VALUE_COUNT : VALUE_NONE,
			      .number = time};
}

static struct value rounded(const struct record *record, bool is_known, double time)
{
	return exact(record, is_known && !isnan(time), to_count(time));
}

/* An open call in a report without its time was not measured. */
static bool knows_open_time(const struct record *record)
{
	return rare_of(record->figures)->open_time.total || !record->figures->open;
}

VALUE(open_self_value)
{
	return exact(record, knows_open_time(record), rare_of(record->figures)->open_time.self);
}

VALUE(open_total_value)
{
	return exact(record, knows_open_time(record) && record->line->callee,
		     rare_of(record->figures)->open_time.total);
}

VALUE(untimed_value)
{
	char *text = NULL;

	if (!is_time(record))
		return (struct value){0};
	TABLE_EACH(rare_of(record->figures)->untimed, untimed)
		append_text(&text, "%s%s=%lu", text ? ";" : "", untimed->reason, untimed->calls);
	return (struct value){
		.kind = text ? VALUE_TEXT : VALUE_NONE, .text = text, .allocated = text};
}

VALUE(self_estimate_value)
{
	const struct timing *timing = &record->line->timing;

	return rounded(record, timing->is_estimate,
		       timing->self * (record->branch ? record->branch->time_share : 1));
}

VALUE(total_estimate_value)
{
	const struct timing *timing = &record->line->timing;

	return rounded(record, timing->is_sampled && !record->branch,
		       timing->total < timing->self ? timing->self : timing->total);
}

VALUE(self_error_value)
{
	return rounded(record, !record->branch, record->line->timing.error);
}

VALUE(in_skipped_value)
{
	return exact(record, rare_of(record->figures)->draws.in_skipped,
		     rare_of(record->figures)->draws.in_skipped);
}

VALUE(call_noise_value)
{
	struct sums sums = figures_sums(record->figures, record->event);

	return rounded(record, sums.measured, sums_call_noise(sums));
}
