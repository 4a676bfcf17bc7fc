/* 'pmshim report': print saved reports as a table, CSV, Markdown or JSON. */
#include "cli/flags.h"
#include "model/load.h"
#include "model/tree.h"
#include "output.h"
#include "render/slow.h"
#include "tool.h"

static struct {
	struct view view;
	int format, by;
	bool hooks, slow;
} options = {.view.row_limit = SIZE_MAX};

static bool set_focus(const char *command, const struct flag *flag, const char *value)
{
	if (options.view.focus) {
		complain("%s: --tree, --callers and --callees are different views; give one",
			 command);
		return false;
	}
	if (!flag->value)
		options.view.focus = FOCUS_TREE;
	else
		options.view.focus =
			strcmp(flag->name, "callers") == 0 ? FOCUS_CALLERS : FOCUS_CALLEES;
	options.view.focus_name = value;
	return true;
}

static bool knows_name(const struct profile *profile, const char *name)
{
	struct rollup rollup = rollup_make(profile, (struct query){0});
	bool known = false;

	if (rollup.sections) {
		struct tree tree = tree_make(&rollup, rollup.sections);

		for (size_t i = 0; i < tree.count; i++)
			known |= branch_is_named(tree.branches[i], name);
		tree_free(&tree);
	}
	rollup_free(&rollup);
	return known;
}

static bool focus_fits(const struct view *view, const struct profile *profile)
{
	bool recorded = profile->has_paths;

	TABLE_EACH(profile->processes, process)
		recorded |= strcmp(process->callgraph, "off") != 0;
	if (!recorded) {
		complain("report: the reports have no call paths; repeat the run with -g hooked");
		return false;
	}
	if (view->focus != FOCUS_TREE && !knows_name(profile, view->focus_name)) {
		complain(
			"'%s': no such function is on a call path; 'pmshim report --tree' shows the names",
			view->focus_name);
		return false;
	}
	return true;
}

static bool print_slow(const struct view *view, const struct profile *profile)
{
	if (options.hooks || view->focus || view->query.by || view->query.raw || view->query.sort) {
		complain(
			"report: --slow is a view of its own; give it only --format, --filter and --limit");
		return false;
	}
	if (!profile->slower_than) {
		complain(
			"report: the reports have no traces; repeat the run with --slower-than 10ms");
		return false;
	}
	if (options.format == FORMAT_CSV)
		render_slow_csv(view, profile);
	else if (options.format == FORMAT_JSON)
		render_slow_json(view, profile);
	else
		render_slow(view, profile);
	return output_flush_stdout();
}

static bool print(const struct profile *profile)
{
	struct view *view = &options.view;

	if (!query_fits(&view->query, profile) || (view->focus && !focus_fits(view, profile)))
		return false;
	if (view->query.by >= BY_THREAD && !profile_is_all_apart(profile))
		complain(
			"--by: a merge of more than %d processes keeps only their sum; give the reports themselves",
			PROFILE_PROCESSES_APART);
	view->markup = options.format == FORMAT_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE;
	if (options.slow)
		return print_slow(view, profile);
	if (options.format == FORMAT_CSV)
		(options.hooks ? render_hooks_csv : render_rows_csv)(view, profile);
	else if (options.format == FORMAT_JSON)
		(options.hooks ? render_hooks_json : render_rows_json)(view, profile);
	else if (view->query.by == BY_TIME)
		render_rows(view, profile);
	else
		(options.hooks ? render_hooks : render_summary)(view, profile);
	return output_flush_stdout();
}

static bool print_by_time(int count, char **operands)
{
	struct profile *intervals;
	bool done;

	if (options.view.focus || options.hooks || options.slow) {
		complain(
			"report: intervals have no call paths, hooks or traces; leave out --by time");
		return false;
	}
	intervals = load_timeline(operands, count);
	if (intervals && !intervals->processes->hh.next)
		complain(
			"--by time: there is only one interval; repeat the run with --interval 1, or give the files of 'pmshim ctl PID snapshot --every 1'");
	options.view.with_rates = true;
	done = intervals && print(intervals);
	profile_delete(intervals);
	return done;
}

static int report_main(int count, char **operands)
{
	struct profile profile = {.keeps_all_apart = options.by >= BY_THREAD};
	bool done;

	view_open(&options.view, stdout);
	options.view.query.by = options.by;
	if (options.view.focus && options.by == BY_MODULE) {
		complain("report: call paths are of functions, not modules; leave out --by module");
		return STATUS_BAD_INPUT;
	}
	if (options.by == BY_TIME)
		return has_paths("report", count) && print_by_time(count, operands)
			       ? 0
			       : STATUS_BAD_INPUT;
	done = has_paths("report", count) && load_paths(&profile, operands, count) &&
	       print(&profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}

static const char *const groups[] = {[BY_CALLEE] = "callee",
				     [BY_MODULE] = "module",
				     [BY_TIME] = "time",
				     [BY_THREAD] = "thread",
				     [BY_PROCESS] = "process",
				     [BY_RANK] = "rank",
				     NULL};

static const char usage[] =
	"usage: pmshim report [FLAG...] PATH...\n"
	"\n"
	"Prints reports, summed. A PATH is a report, or a directory of *.json and *.json.gz.\n";

static const struct flag flags[] = {
	{FLAG_FORMAT(&options.format)},
	{.name = "by",
	 .value = "GROUP",
	 .choice = &options.by,
	 .words = groups,
	 .help = "callee (the default), module, thread, process, rank or time"},
	{.name = "sort",
	 .value = "KEY",
	 .text = &options.view.query.sort,
	 .words = sort_keys,
	 .help = "self (the default), total, calls, items, name, p50, p99,\n"
		 "p99.9, max, or the name of an event or metric"},
	{FLAG_FILTER(&options.view.query.filter)},
	{FLAG_LIMIT(&options.view.row_limit), .help = "only the first N rows of each table"},
	{.name = "tree", .parse = set_focus, .help = "the call paths alone"},
	{.name = "callers",
	 .value = "NAME",
	 .parse = set_focus,
	 .help = "that function's cost, by who called it"},
	{.name = "callees",
	 .value = "NAME",
	 .parse = set_focus,
	 .help = "the cost of what that function called"},
	{.name = "slow",
	 .is_given = &options.slow,
	 .help = "the traces of --slower-than, slowest first"},
	{.name = "hooks",
	 .is_given = &options.hooks,
	 .help = "how each function was hooked, or why it was not"},
	{FLAG_RAW(&options.view.query.raw)},
	{0},
};

const struct command report_command = {
	.name = "report",
	.summary = "print saved reports as a table, CSV, Markdown or JSON",
	.usage = usage,
	.example = "pmshim report --by thread --limit 10 pmshim.server.4711.json",
	.flags = flags,
	.run = report_main,
};
