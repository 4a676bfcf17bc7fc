#include "render/values.h"

#include <math.h>

#include "tool.h"

static struct value count(bool is_known, uint64_t number)
{
	return (struct value){.kind = is_known ? VALUE_COUNT : VALUE_NONE, .number = number};
}

static struct value text(const char *text)
{
	return (struct value){.kind = text ? VALUE_TEXT : VALUE_NONE, .text = text};
}

static struct value allocated_text(char *text)
{
	return (struct value){
		.kind = text ? VALUE_TEXT : VALUE_NONE, .text = text, .allocated = text};
}

/* Whether the record's event counts calls, which samples do not. */
static bool is_of_calls(const struct record *record)
{
	return record->event < 0 || record->event != record->page->rollup.samples;
}

static bool has_spread(const struct record *record)
{
	return record_is_time(record) && callee_spread(record->line->callee)->count;
}

struct value callee_value(const struct record *record)
{
	return text(record->line->callee ? record->line->name : NULL);
}

struct value module_value(const struct record *record)
{
	return text(record->line->module);
}

struct value event_value(const struct record *record)
{
	return text(record->event < 0 ? NULL : record->page->profile->events[record->event].name);
}

struct value calls_value(const struct record *record)
{
	return count(line_has_calls(&record->page->rollup, record->line), record->figures->calls);
}

struct value measured_value(const struct record *record)
{
	return count(is_of_calls(record), record_sums(record).measured);
}

struct value items_value(const struct record *record)
{
	struct value items =
		count(record->line->callee && is_of_calls(record), record_sums(record).items);

	items.is_null_in_json = !record->line->has_items;
	return items;
}

struct value total_value(const struct record *record)
{
	return count(record_sums(record).outer || (!is_of_calls(record) && record->line->callee),
		     record_sums(record).total);
}

struct value self_value(const struct record *record)
{
	return count(record_sums(record).measured || !is_of_calls(record),
		     record_sums(record).self);
}

struct value idle_value(const struct record *record)
{
	return count(is_of_calls(record), record_sums(record).idle);
}

struct value idle_total_value(const struct record *record)
{
	return count(is_of_calls(record), record_sums(record).idle_total);
}

struct value outer_value(const struct record *record)
{
	return count(record->line->callee && is_of_calls(record), record_sums(record).outer);
}

struct value open_value(const struct record *record)
{
	return count(line_has_calls(&record->page->rollup, record->line), record->figures->open);
}

struct value noise_value(const struct record *record)
{
	return count(record_sums(record).measured && is_of_calls(record),
		     record_sums(record).noise);
}

struct value covered_value(const struct record *record)
{
	return count(record_sums(record).covered, record_sums(record).covered);
}

struct value symbol_value(const struct record *record)
{
	return text(record->line->callee ? record->line->callee->function->symbol : NULL);
}

struct value address_value(const struct record *record)
{
	return text(record->line->callee ? record->line->callee->function->address : NULL);
}

struct value hooked_for_value(const struct record *record)
{
	const struct function *function =
		record->line->callee ? record->line->callee->function : NULL;

	return function && function->hooked.is_known
		       ? (struct value){.kind = VALUE_COUNT, .number = function->hooked.longest}
		       : (struct value){.kind = VALUE_NONE};
}

struct value pid_value(const struct record *record)
{
	return count(record->section->process, record->section->pid);
}

struct value tid_value(const struct record *record)
{
	struct value tid = count(record->section->process, record->section->tid);

	tid.is_null_in_json = !record->section->tid;
	return tid;
}

struct value thread_value(const struct record *record)
{
	return text(record->section->thread_name);
}

struct value program_value(const struct record *record)
{
	return text(record->section->process ? record->section->process->program : NULL);
}

struct value host_value(const struct record *record)
{
	return text(record->section->host);
}

struct value rank_value(const struct record *record)
{
	return text(record->section->rank && *record->section->rank ? record->section->rank : NULL);
}

struct value path_value(const struct record *record)
{
	return allocated_text(branch_path(record->branch));
}

static struct value percentile(const struct record *record, unsigned thousandths)
{
	if (!record_is_time(record) || !figures_have_latency(record->figures))
		return (struct value){0};
	return count(true, detail_percentile(record->figures->detail, thousandths));
}

struct value median_value(const struct record *record)
{
	return percentile(record, 500);
}

struct value p99_value(const struct record *record)
{
	return percentile(record, 990);
}

struct value p999_value(const struct record *record)
{
	return percentile(record, 999);
}

struct value longest_value(const struct record *record)
{
	return percentile(record, 1000);
}

struct value reports_value(const struct record *record)
{
	return count(record_is_time(record), callee_spread(record->line->callee)->count);
}

struct value self_min_value(const struct record *record)
{
	return count(has_spread(record), callee_spread(record->line->callee)->least);
}

struct value self_mean_value(const struct record *record)
{
	const struct spread *spread = callee_spread(record->line->callee);

	return count(has_spread(record), spread->count ? spread->sum / spread->count : 0);
}

struct value self_max_value(const struct record *record)
{
	return count(has_spread(record), callee_spread(record->line->callee)->most);
}

struct value slowest_value(const struct record *record)
{
	if (!has_spread(record))
		return (struct value){0};
	return allocated_text(
		process_label(record->page->profile, callee_spread(record->line->callee)->slowest));
}

struct value includes_probe_value(const struct record *record)
{
	const struct profile *profile = record->page->profile;

	if (!is_of_calls(record) || (!record_sums(record).measured && !record_sums(record).idle))
		return (struct value){0};
	return (struct value){.kind = VALUE_BOOL,
			      .number = record->page->view->query.raw || !profile->is_calibrated ||
					profile->events[record->event].is_uncalibrated};
}

struct value inlined_value(const struct record *record)
{
	return count(record->line->callee && record->line->callee->function->is_inlined,
		     record->branch
			     ? figures_sums(record->figures, record->page->rollup.samples).self
			     : record->line->inlined);
}

struct value start_value(const struct record *record)
{
	const struct process *interval = record->section->process;

	return count(interval, interval ? interval->started_ns : 0);
}

struct value end_value(const struct record *record)
{
	const struct process *interval = record->section->process;

	return count(interval, interval ? interval->started_ns + interval->duration_ns : 0);
}

/* The columns that only time has: open calls, untimed calls and estimates. */

static struct value exact(const struct record *record, bool is_known, uint64_t time)
{
	return count(is_known && record->event >= 0 && record_is_time(record), time);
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

struct value open_self_value(const struct record *record)
{
	return exact(record, knows_open_time(record), rare_of(record->figures)->open_time.self);
}

struct value open_total_value(const struct record *record)
{
	return exact(record, knows_open_time(record) && record->line->callee,
		     rare_of(record->figures)->open_time.total);
}

struct value untimed_value(const struct record *record)
{
	char *text = NULL;

	if (record->event < 0 || !record_is_time(record))
		return (struct value){0};
	TABLE_EACH(rare_of(record->figures)->untimed, untimed)
		append_text(&text, "%s%s=%lu", text ? ";" : "", untimed->reason, untimed->calls);
	return allocated_text(text);
}

struct value self_estimate_value(const struct record *record)
{
	const struct timing *timing = &record->line->timing;

	return rounded(record, timing->is_estimate,
		       timing->self * (record->branch ? record->branch->time_share : 1));
}

struct value total_estimate_value(const struct record *record)
{
	const struct timing *timing = &record->line->timing;

	return rounded(record, timing->is_sampled && !record->branch,
		       timing->total < timing->self ? timing->self : timing->total);
}

struct value self_error_value(const struct record *record)
{
	return rounded(record, !record->branch, record->line->timing.error);
}

struct value in_skipped_value(const struct record *record)
{
	return exact(record, rare_of(record->figures)->draws.in_skipped,
		     rare_of(record->figures)->draws.in_skipped);
}

struct value call_noise_value(const struct record *record)
{
	struct sums sums = figures_sums(record->figures, record->event);

	return rounded(record, sums.measured, sums_call_noise(sums));
}
