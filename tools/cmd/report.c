#include "cmd/commands.h"
#include "cmd/flags.h"
#include "model/load.h"
#include "model/tree.h"
#include "output.h"
#include "render/render.h"
#include "tool.h"

static const char help[] =
	"usage: pmshim report [FLAG...] PATH...\n"
	"\n"
	"Prints reports, summed. A PATH is a report, or a directory of *.json and *.json.gz.\n"
	"\n"
	"  --format FORMAT   table (the default), csv, markdown or json\n"
	"  --by GROUP        callee (the default), module, thread, process or rank\n"
	"  --sort KEY        self (the default), total, calls, items, name, p50, p99,\n"
	"                    p99.9, max, or the name of an event or metric\n"
	"  --filter GLOB     only the names that match it, or contain it\n"
	"  --limit N         only the first N rows of each table\n"
	"  --tree            the call paths alone\n"
	"  --callers NAME    that function's cost, by who called it\n"
	"  --callees NAME    the cost of what that function called\n"
	"  --hooks           how each function was hooked, or why it was not\n"
	"  --raw             leave the probes' own cost in\n"
	"\n"
	"Example: pmshim report --by thread --limit 10 pmshim.server.4711.json\n";

struct request {
	struct view view;
	int format;
	bool hooks, help;
};

static bool set_focus(struct view *view, enum focus focus)
{
	if (view->focus) {
		complain("report: --tree, --callers and --callees are different views; give one");
		return false;
	}
	view->focus = focus;
	view->focus_name = optarg;
	return true;
}

static bool take_flag(struct request *request, int flag, char **arguments)
{
	static const char *const groups[] = {"callee", "module", "thread", "process", "rank", NULL};
	int choice;

	switch (flag) {
	case 'f':
		request->format = flag_choice("report", "--format", format_names);
		return request->format >= 0;
	case 'b':
		choice = flag_choice("report", "--by", groups);
		request->view.query.by = PMS_MAX(choice, 0);
		return choice >= 0;
	case FOCUS_TREE:
	case FOCUS_CALLERS:
	case FOCUS_CALLEES:
		return set_focus(&request->view, flag);
	default:
		request->hooks |= flag == 'k';
		request->help |= flag == 'h';
		return flag_of_view(&request->view, flag, arguments);
	}
}

static bool parse_flags(struct request *request, int count, char **arguments)
{
	static const struct option flags[] = {
		{"format", required_argument, NULL, 'f'},
		{"by", required_argument, NULL, 'b'},
		{"sort", required_argument, NULL, 's'},
		{"filter", required_argument, NULL, 'F'},
		{"limit", required_argument, NULL, 'n'},
		{"tree", no_argument, NULL, FOCUS_TREE},
		{"callers", required_argument, NULL, FOCUS_CALLERS},
		{"callees", required_argument, NULL, FOCUS_CALLEES},
		{"hooks", no_argument, NULL, 'k'},
		{"raw", no_argument, NULL, 'r'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};

	for (int flag; (flag = getopt_long(count, arguments, ":h", flags, NULL)) != -1;)
		if (!take_flag(request, flag, arguments))
			return false;
	if (request->view.focus && request->view.query.by == BY_MODULE) {
		complain("report: call paths are of functions, not modules; leave out --by module");
		return false;
	}
	return request->help || has_paths("report", count);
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
		complain("'%s': no such function is on a call path; 'pmshim report --tree' shows "
			 "the names",
			 view->focus_name);
		return false;
	}
	return true;
}

static bool print(struct request *request, const struct profile *profile)
{
	struct view *view = &request->view;

	if (!query_fits(&view->query, profile) || (view->focus && !focus_fits(view, profile)))
		return false;
	if (view->query.by >= BY_THREAD && !profile_is_all_apart(profile))
		complain("--by: a merge of more than %d reports keeps only their sum; give the "
			 "reports themselves",
			 PROFILE_PROCESSES_APART);
	view->markup = request->format == FORMAT_MARKDOWN ? MARKUP_MARKDOWN : MARKUP_NONE;
	if (request->format == FORMAT_CSV)
		(request->hooks ? render_hooks_csv : render_rows_csv)(view, profile);
	else if (request->format == FORMAT_JSON)
		(request->hooks ? render_hooks_json : render_rows_json)(view, profile);
	else
		(request->hooks ? render_hooks : render_summary)(view, profile);
	return output_flush_stdout();
}

int report_command(int count, char **arguments)
{
	struct request request = {.view = view_for(stdout)};
	struct profile profile = {0};
	bool done;

	if (!parse_flags(&request, count, arguments))
		return STATUS_BAD_INPUT;
	if (request.help) {
		fputs(help, stdout);
		return 0;
	}
	profile.keeps_all_apart = request.view.query.by >= BY_THREAD;
	done = load_paths(&profile, arguments + optind, count - optind) &&
	       print(&request, &profile);
	profile_free(&profile);
	return done ? 0 : STATUS_BAD_INPUT;
}
