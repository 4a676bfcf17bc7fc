/* 'pmshim diff': compare two runs, and fail if a cost rose. */
#include <math.h>

#include "cli/flags.h"
#include "model/load.h"
#include "output.h"
#include "render/changes.h"
#include "rt/text.h"
#include "tool.h"

#define STATUS_ROSE 1
/* So that a rise of exactly the limit passes, however the division rounds. */
#define ROUNDING 1e-9

struct gate {
	char *event;
	double percent;
};

static struct {
	struct view view;
	int format;
	struct gate *gates;
	size_t gate_count;
} options = {.view.row_limit = SIZE_MAX};

static bool add_gate(const char *command, const struct flag *flag, const char *value)
{
	const char *equals = strrchr(value, '=');
	char *end = NULL, *event;
	double percent = equals ? strtod(equals + 1, &end) : NAN;

	if (!equals || equals == value || end == equals + 1 || end[strspn(end, "% ")] ||
	    !isfinite(percent) || percent < 0) {
		complain("%s: --%s '%s' is not EVENT=PERCENT; write it like instructions=1.5",
			 command, flag->name, value);
		return false;
	}
	event = checked(strndup(value, equals - value));
	LENGTHEN(options.gates, options.gate_count, options.gate_count + 1);
	options.gates[options.gate_count - 1] =
		(struct gate){format_text("%s", pms_trim(event)), percent};
	free(event);
	return true;
}

static const char *other_setting(const struct profile *profile, size_t offset, const char *usual)
{
	TABLE_EACH(profile->processes, process)
		if (strcmp(process_text(process, offset), usual) != 0)
			return process_text(process, offset);
	return NULL;
}

static void warn_of_settings(const struct profile *old, const struct profile *new)
{
	static const struct {
		const char *name;
		size_t offset;
	} settings[] = {
		{"the CPU", offsetof(struct process, cpu)},
		{"the architecture", offsetof(struct process, arch)},
		{"PMSHIM_BUNDLE", offsetof(struct process, bundle)},
		{"PMSHIM_SYMBOLS", offsetof(struct process, symbols)},
		{"PMSHIM_SAMPLE", offsetof(struct process, sample)},
		{"PMSHIM_CALLGRAPH", offsetof(struct process, callgraph)},
	};

	for (size_t i = 0; i < PMS_COUNT(settings); i++) {
		const char *usual = process_text(old->longest, settings[i].offset);
		const char *other = other_setting(new, settings[i].offset, usual);

		other = other ? other : other_setting(old, settings[i].offset, usual);
		if (other)
			complain(
				"diff: %s differs, '%s' against '%s', which can change costs by itself; repeat the runs alike",
				settings[i].name, usual, other);
	}
	if (old->is_calibrated != new->is_calibrated &&new->callees && old->callees)
		complain("diff: only one side knows its probes' cost; give --raw");
}

static void warn_of_events(const struct profile *one, const struct profile *other, bool is_old)
{
	for (const struct event *event = one->events; event < one->events + one->event_count;
	     event++) {
		int counterpart = profile_find_event(other, event->name);

		if (!event_is_in_rows(event))
			continue;
		if (event->is_uncalibrated && !options.view.query.raw)
			complain(
				"diff: %s still includes the probes' cost in %s, where that could not be measured; give --raw, or repeat the run",
				event->name, is_old ? "OLD" : "NEW");
		if (counterpart < 0)
			complain(
				"diff: %s was measured only in %s, and is left out; repeat the runs alike",
				event->name, is_old ? "OLD" : "NEW");
		else if (is_old && counterpart == profile_samples(other) &&
			 strcmp(event->reason, other->events[counterpart].reason) != 0)
			complain(
				"diff: the rates of samples differ, %s against %s, so their numbers do too; repeat the runs with one -F",
				event->reason, other->events[counterpart].reason);
		else if (is_old && strcmp(event->source, other->events[counterpart].source) != 0)
			complain(
				"diff: the source of %s differs, %s against %s, which can change costs by itself; repeat the runs alike",
				event->name, event->source, other->events[counterpart].source);
	}
}

/* Reports a rise above the limit. Returns true if it is also beyond noise, which fails the gate. */
static bool judge_change(const struct change *change, const struct gate *gate)
{
	const char *label = change->pair->label;
	char *rise;

	if (change->verdict == UNMEASURED && isnan(change->costs[OLD]) != isnan(change->costs[NEW]))
		complain(
			"%s: %s measured it on one side only, so it is not judged; run it for longer",
			label, gate->event);
	if (!(change->percent > gate->percent + ROUNDING))
		return false;
	rise = format_change(change->percent);
	complain("%s: %s for each %s rose from %.6g to %.6g (%s), %s %g%%; %s", label, gate->event,
		 change_unit(change), change->costs[OLD], change->costs[NEW], rise,
		 change->verdict == ROSE ? "which is above" : "but noise could make that pass",
		 gate->percent,
		 change->verdict == ROSE ? "the gate fails"
					 : "more runs, or instructions, can tell");
	free(rise);
	return change->verdict == ROSE;
}

static bool is_gated(const char *event)
{
	for (size_t i = 0; i < options.gate_count; i++)
		if (strcasecmp(options.gates[i].event, event) == 0)
			return true;
	return false;
}

/* Valgrind runs other code of libc than the CPU would, and counts repeats of an instruction. */
static bool can_be_judged(const struct comparison *comparison, const struct gate *gate)
{
	const struct profile *const *sides = comparison->profiles;

	if (sides[OLD]->by_valgrind == sides[NEW]->by_valgrind ||
	    strcasecmp(gate->event, COMPARED_CALLS) == 0 ||
	    strcasecmp(gate->event, COMPARED_ITEMS) == 0)
		return true;
	complain(
		"--fail-above %s: only %s was counted by Valgrind, whose counts are not a PMU's; measure both sides alike",
		gate->event, sides[OLD]->by_valgrind ? "OLD" : "NEW");
	return false;
}

static int judge_gate(const struct comparison *comparison, const struct gate *gate)
{
	size_t count, judged = 0;
	struct change *changes = list_changes(&options.view, comparison, gate->event, &count);
	bool failed = false;

	for (size_t i = 0; i < count; i++)
		judged += !isnan(changes[i].percent);
	for (size_t i = 0; i < count && judged; i++)
		failed |= judge_change(&changes[i], gate);
	free(changes);
	if (judged)
		return failed ? STATUS_ROSE : 0;
	complain(
		"--fail-above %s: it was not measured in any callee on both sides, so there is nothing to judge; 'pmshim report' says what each side has, and why",
		gate->event);
	return STATUS_BAD_INPUT;
}

static int compare(const struct profile *old, const struct profile *new)
{
	struct comparison comparison;
	int status;

	warn_of_settings(old, new);
	warn_of_events(old, new, true);
	warn_of_events(new, old, false);
	comparison_make(&comparison, old, new, options.view.query.raw);
	comparison.shows_calls = is_gated(COMPARED_CALLS);
	comparison.shows_items = is_gated(COMPARED_ITEMS);
	options.view.markup = options.format == FORMAT_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE;
	if (options.format == FORMAT_CSV)
		render_changes_csv(&options.view, &comparison);
	else if (options.format == FORMAT_JSON)
		render_changes_json(&options.view, &comparison);
	else
		render_changes(&options.view, &comparison);
	status = output_flush_stdout() ? 0 : STATUS_BAD_INPUT;
	for (size_t i = 0; i < options.gate_count; i++) {
		int verdict = can_be_judged(&comparison, &options.gates[i])
				      ? judge_gate(&comparison, &options.gates[i])
				      : STATUS_BAD_INPUT;

		status = PMS_MAX(status, verdict);
	}
	comparison_free(&comparison);
	return status;
}

static int diff_main(int count, char **operands)
{
	/* Each snapshot is a run of its own, so that several tell the noise. */
	struct profile old = {.keeps_all_apart = true, .keeps_snapshots_apart = true}, new = old;
	int status = STATUS_BAD_INPUT;

	view_open(&options.view, stdout);
	if (count != 2)
		complain("diff: it takes two paths, OLD and NEW; put several runs in a directory");
	else if (load_paths(&old, operands, 1) && load_paths(&new, operands + 1, 1))
		status = compare(&old, &new);
	profile_free(&old);
	profile_free(&new);
	for (size_t i = 0; i < options.gate_count; i++)
		free(options.gates[i].event);
	free(options.gates);
	return status;
}

static const char usage[] =
	"usage: pmshim diff [FLAG...] OLD NEW\n"
	"\n"
	"Shows each callee's cost for an item, or else a call, before and after. OLD and NEW\n"
	"are reports, or directories of them. Several runs a side tell noise from change.\n";

static const struct flag flags[] = {
	{.name = "fail-above",
	 .value = "EVENT=PERCENT",
	 .parse = add_gate,
	 .help = "exit 1 if a callee's cost rose by more than that,\n"
		 "and 2 if the event was not measured; can be repeated.\n"
		 "EVENT may also be calls or items, in a run",
	 .manual = "Exit 1 if a callee's cost rose by more than that and by more than noise,\n"
		   "and 2 if the event was not measured on both sides.\n"
		   "EVENT may also be calls or items, for their number in a run.\n"
		   "It can be repeated."},
	{FLAG_FORMAT(&options.format)},
	{FLAG_FILTER(&options.view.query.filter)},
	{FLAG_LIMIT(&options.view.row_limit),
	 .help = "show only the N greatest changes of each event"},
	{FLAG_RAW(&options.view.query.raw)},
	{0},
};

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two runs, and fail if a cost rose",
	.usage = usage,
	.example = "pmshim diff --fail-above instructions=1 main.json branch.json",
	.flags = flags,
	.run = diff_main,
};
