#include <math.h>

#include "cmd/commands.h"
#include "cmd/flags.h"
#include "model/load.h"
#include "output.h"
#include "render/changes.h"
#include "rt/text.h"
#include "tool.h"

#define STATUS_ROSE 1
/* So that a rise of exactly the limit passes, however the division rounds. */
#define ROUNDING 1e-9

static const char help[] =
	"usage: pmshim diff [FLAG...] OLD NEW\n"
	"\n"
	"Shows each callee's cost for an item, or else a call, before and after. OLD and NEW\n"
	"are reports, or directories of them. Several runs a side tell noise from change.\n"
	"\n"
	"  --fail-above EVENT=PERCENT   exit 1 if a callee's cost rose by more than that,\n"
	"                               and 2 if the event was not measured; can be repeated\n"
	"  --format FORMAT              table (the default), csv, markdown or json\n"
	"  --filter GLOB                only the names that match it, or contain it\n"
	"  --limit N                    show only the N greatest changes of each event\n"
	"  --raw                        leave the probes' own cost in\n"
	"\n"
	"Example: pmshim diff --fail-above instructions=1 main.json branch.json\n";

struct gate {
	const char *event;
	double percent;
};

struct request {
	struct view view;
	int format;
	struct gate *gates;
	size_t gate_count;
	bool help;
};

static bool add_gate(struct request *request)
{
	char *equals = strrchr(optarg, '='), *end = NULL;
	double percent = equals ? strtod(equals + 1, &end) : NAN;

	if (!equals || equals == optarg || end == equals + 1 || end[strspn(end, "% ")] ||
	    !isfinite(percent) || percent < 0) {
		complain("diff: --fail-above '%s' is not EVENT=PERCENT; write it like "
			 "instructions=1.5",
			 optarg);
		return false;
	}
	*equals = '\0';
	LENGTHEN(request->gates, request->gate_count, request->gate_count + 1);
	request->gates[request->gate_count - 1] = (struct gate){pms_trim(optarg), percent};
	return true;
}

static bool parse_flags(struct request *request, int count, char **arguments)
{
	static const struct option flags[] = {
		{"fail-above", required_argument, NULL, 'g'},
		{"format", required_argument, NULL, 'f'},
		{"filter", required_argument, NULL, 'F'},
		{"limit", required_argument, NULL, 'n'},
		{"raw", no_argument, NULL, 'r'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	bool good = true;

	for (int flag; good && (flag = getopt_long(count, arguments, ":h", flags, NULL)) != -1;) {
		request->help |= flag == 'h';
		if (flag == 'g') {
			good = add_gate(request);
		} else if (flag == 'f') {
			request->format = flag_choice("diff", "--format", format_names);
			good = request->format >= 0;
		} else {
			good = flag_of_view(&request->view, flag, arguments);
		}
	}
	if (good && !request->help && count - optind != 2) {
		complain("diff: it takes two paths, OLD and NEW; put several runs in a directory");
		good = false;
	}
	return good;
}

static const char *setting_of(const struct process *process, size_t offset)
{
	return *(const char *const *)((const char *)process + offset);
}

static const char *other_setting(const struct profile *profile, size_t offset, const char *usual)
{
	TABLE_EACH(profile->processes, process)
		if (strcmp(setting_of(process, offset), usual) != 0)
			return setting_of(process, offset);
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
		const char *usual = setting_of(old->longest, settings[i].offset);
		const char *other = other_setting(new, settings[i].offset, usual);

		other = other ? other : other_setting(old, settings[i].offset, usual);
		if (other)
			complain("diff: %s differs, '%s' against '%s', which can change costs by "
				 "itself; repeat the runs alike",
				 settings[i].name, usual, other);
	}
	if (old->is_calibrated != new->is_calibrated && old->callees &&new->callees)
		complain("diff: only one side knows its probes' cost; give --raw");
}

static void warn_of_events(const struct profile *one, const struct profile *other, bool is_old)
{
	for (const struct event *event = one->events; event < one->events + one->event_count;
	     event++) {
		int counterpart = profile_find_event(other, event->name);

		if (!event_is_in_rows(event))
			continue;
		if (counterpart < 0)
			complain("diff: %s was measured only in %s, and is left out; repeat the "
				 "runs alike",
				 event->name, is_old ? "OLD" : "NEW");
		else if (is_old && strcmp(event->source, other->events[counterpart].source) != 0)
			complain("diff: the source of %s differs, %s against %s, which can change "
				 "costs by itself; repeat the runs alike",
				 event->name, event->source, other->events[counterpart].source);
	}
}

/* Returns whether it fails the gate. */
static bool judge_change(const struct change *change, const struct gate *gate)
{
	const char *label = change->pair->label;
	char *rise;

	if (change->verdict == UNMEASURED && isnan(change->costs[OLD]) != isnan(change->costs[NEW]))
		complain("%s: %s measured it on one side only, so it is not judged; run it for "
			 "longer",
			 label, gate->event);
	if (!(change->percent > gate->percent + ROUNDING))
		return false;
	rise = format_change(change->percent);
	complain("%s: %s for each %s rose from %.6g to %.6g (%s), %s %g%%; %s", label, gate->event,
		 change->per_item ? "item" : "call", change->costs[OLD], change->costs[NEW], rise,
		 change->verdict == ROSE ? "which is above" : "but noise could make that pass",
		 gate->percent,
		 change->verdict == ROSE ? "the gate fails"
					 : "more runs, or instructions, can tell");
	free(rise);
	return change->verdict == ROSE;
}

static int judge_gate(const struct request *request, const struct comparison *comparison,
		      const struct gate *gate)
{
	size_t count, judged = 0;
	struct change *changes = list_changes(&request->view, comparison, gate->event, &count);
	bool failed = false;

	for (size_t i = 0; i < count; i++)
		judged += !isnan(changes[i].percent);
	for (size_t i = 0; i < count && judged; i++)
		failed |= judge_change(&changes[i], gate);
	free(changes);
	if (judged)
		return failed ? STATUS_ROSE : 0;
	complain("--fail-above %s: it was not measured in any callee on both sides, so there is "
		 "nothing to judge; 'pmshim report' says what each side has, and why",
		 gate->event);
	return STATUS_BAD_INPUT;
}

static int compare(struct request *request, const struct profile *old, const struct profile *new)
{
	struct comparison comparison;
	int status;

	warn_of_settings(old, new);
	warn_of_events(old, new, true);
	warn_of_events(new, old, false);
	comparison_make(&comparison, old, new, request->view.query.raw);
	request->view.markup = request->format == FORMAT_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE;
	if (request->format == FORMAT_CSV)
		render_changes_csv(&request->view, &comparison);
	else if (request->format == FORMAT_JSON)
		render_changes_json(&request->view, &comparison);
	else
		render_changes(&request->view, &comparison);
	status = output_flush_stdout() ? 0 : STATUS_BAD_INPUT;
	for (size_t i = 0; i < request->gate_count; i++) {
		int verdict = judge_gate(request, &comparison, &request->gates[i]);

		status = PMS_MAX(status, verdict);
	}
	comparison_free(&comparison);
	return status;
}

int diff_command(int count, char **arguments)
{
	struct profile old = {.keeps_all_apart = true}, new = {.keeps_all_apart = true};
	struct request request = {.view = view_for(stdout)};
	bool good = parse_flags(&request, count, arguments);
	int status = good ? 0 : STATUS_BAD_INPUT;

	if (good && request.help)
		fputs(help, stdout);
	else if (good)
		status = load_paths(&old, arguments + optind, 1) &&
					 load_paths(&new, arguments + optind + 1, 1)
				 ? compare(&request, &old, &new)
				 : STATUS_BAD_INPUT;
	profile_free(&old);
	profile_free(&new);
	free(request.gates);
	return status;
}
