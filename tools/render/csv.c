/* docs/report.md defines the columns. */
#include "render/csv.h"

#include <unistd.h>

#include "render/page.h"
#include "tool.h"

struct writer {
	FILE *out;
	struct page page;
	const struct section *section;
	bool has_latency, has_spread;
};

void csv_text(FILE *out, const char *text)
{
	bool is_plain = true, quoted = strpbrk(text, ",\"\r\n");
	/* A spreadsheet would run it as a formula. */
	bool formula = *text && strchr("=+-@\t\r", *text);
	char *safe;

	for (const char *c = text; *c; c++)
		is_plain &= *c >= ' ' && *c <= '~';
	safe = !is_plain && isatty(fileno(out)) ? printable(text) : NULL;
	fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
	for (const char *c = safe ? safe : text; *c; c++) {
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	fputs(quoted ? "\"" : "", out);
	free(safe);
}

static void put_text(FILE *out, const char *text)
{
	fputc(',', out);
	csv_text(out, text ? text : "");
}

static void put_count(FILE *out, bool is_known, uint64_t value)
{
	fputc(',', out);
	if (is_known)
		fprintf(out, "%lu", value);
}

static void put_section(const struct writer *writer)
{
	const struct section *section = writer->section;
	enum grouping by = writer->page.view->query.by;

	if (by == BY_THREAD || by == BY_PROCESS)
		put_count(writer->out, section->process, section->pid);
	if (by == BY_THREAD) {
		put_count(writer->out, section->process, section->tid);
		put_text(writer->out, section->thread_name);
	}
	if (by == BY_PROCESS)
		put_text(writer->out, section->process ? section->process->program : NULL);
	if (by == BY_THREAD || by == BY_PROCESS)
		put_text(writer->out, section->host);
	if (by >= BY_THREAD)
		put_text(writer->out, section->rank);
}

static void put_spread(const struct writer *writer, const struct spread *spread, bool is_time)
{
	bool is_known = is_time && spread->count;
	char *slowest = is_known ? process_label(writer->page.profile, spread->slowest) : NULL;

	put_count(writer->out, is_time, spread->count);
	put_count(writer->out, is_known, spread->least);
	put_count(writer->out, is_known, is_known ? spread->sum / spread->count : 0);
	put_count(writer->out, is_known, spread->most);
	put_text(writer->out, slowest);
	free(slowest);
}

static void put_sums(FILE *out, const struct line *line, const struct figures *figures, int event)
{
	struct sums sums = figures_sums(figures, event);

	fprintf(out, ",%lu,%lu", figures->calls, sums.measured);
	put_count(out, line->callee, sums.items);
	put_count(out, sums.outer, sums.total);
	put_count(out, sums.measured, sums.self);
	fprintf(out, ",%lu,%lu", sums.idle, sums.idle_total);
	put_count(out, line->callee, sums.outer);
	put_count(out, true, figures->open);
}

static void put_record(const struct writer *writer, const struct line *line,
		       const struct figures *figures, int event, const char *path)
{
	bool is_time = event == writer->page.rollup.time;
	bool has_latency = is_time && figures_have_latency(figures);
	FILE *out = writer->out;

	csv_text(out, line->callee ? line->name : "");
	put_text(out, line->module);
	put_text(out, event < 0 ? "" : writer->page.profile->events[event].name);
	put_sums(out, line, figures, event);
	put_text(out, line->callee ? line->callee->function->symbol : NULL);
	put_text(out, line->callee ? line->callee->function->address : NULL);
	put_section(writer);
	if (path)
		put_text(out, path);
	for (size_t i = 0; i < PMS_COUNT(percentiles) && writer->has_latency; i++)
		put_count(out, has_latency,
			  has_latency
				  ? detail_percentile(figures->detail, percentiles[i].thousandths)
				  : 0);
	if (writer->has_spread && line->callee)
		put_spread(writer, &line->callee->spread, is_time);
	fputs("\r\n", out);
}

static void put_records(const struct writer *writer, const struct line *line,
			const struct figures *figures, const char *path)
{
	const struct profile *profile = writer->page.profile;
	bool any = false;

	for (int event = 0; event < (int)profile->event_count; event++) {
		if (!event_is_in_rows(&profile->events[event]))
			continue;
		put_record(writer, line, figures, event, path);
		any = true;
	}
	if (!any)
		put_record(writer, line, figures, -1, path);
}

static void put_branches(const struct writer *writer)
{
	struct tree tree = tree_make(&writer->page.rollup, writer->section);

	for (size_t i = 0, listed = 0; i < tree.count && listed < writer->page.view->row_limit;
	     i++) {
		const struct branch *branch = tree.branches[i];
		char *path;

		if (!view_lists_branch(writer->page.view, branch))
			continue;
		path = branch_path(branch);
		put_records(writer, branch->line, &branch->figures, path);
		free(path);
		listed++;
	}
	tree_free(&tree);
}

static void put_header(const struct writer *writer)
{
	static const char *const groups[] = {
		[BY_CALLEE] = "",
		[BY_MODULE] = "",
		[BY_THREAD] = ",pid,tid,thread,host,rank",
		[BY_PROCESS] = ",pid,program,host,rank",
		[BY_RANK] = ",rank",
	};

	fprintf(writer->out,
		"callee,module,event,calls,measured,items,total,self,idle,idle_total,outer,open,"
		"symbol,address%s%s",
		groups[writer->page.view->query.by], writer->page.view->focus ? ",path" : "");
	for (size_t i = 0; i < PMS_COUNT(percentiles) && writer->has_latency; i++)
		put_text(writer->out, percentiles[i].name);
	fputs(writer->has_spread ? ",reports,self_min,self_mean,self_max,slowest\r\n" : "\r\n",
	      writer->out);
}

void render_rows_csv(const struct view *view, const struct profile *profile)
{
	struct writer writer = {.out = view->out, .page = page_make(view, profile)};

	writer.has_latency = profile_has_latency(profile);
	writer.has_spread = !view->focus && rollup_has_spread(&writer.page.rollup);
	put_header(&writer);
	TABLE_EACH(writer.page.rollup.sections, section) {
		writer.section = section;
		if (view->focus)
			put_branches(&writer);
		for (size_t i = 0; !view->focus && i < page_rows(&writer.page, section); i++)
			put_records(&writer, section->lines[i], &section->lines[i]->figures, NULL);
	}
	page_free(&writer.page);
}

void render_hooks_csv(const struct view *view, const struct profile *profile)
{
	fputs("symbol,module,method,reason\r\n", view->out);
	TABLE_EACH(profile->hooks, hook) {
		csv_text(view->out, hook->function->name);
		put_text(view->out, hook->function->module);
		put_text(view->out, hook->method);
		put_text(view->out, hook->reason);
		fputs("\r\n", view->out);
	}
}
