/* Writes one self-contained HTML page. It can be read without its script. */
#include <stdarg.h>

#include "export/charts.h"
#include "render/markup.h"
#include "render/samples.h"
#include "tool.h"

#define MOST_ROWS 2000

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n";

#define EMBED(name, path)                                                                          \
	extern const char name[];                                                                  \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_style, "export/page.css");
EMBED(page_script, "export/page.js");

void put_html(const struct page *page, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (const char *at = format; *at; at++) {
		if (*at != '%' || !at[1] || !strchr("stf", at[1])) {
			fputc(*at, page->view->out);
		} else if (*++at == 'f') {
			fprintf(page->view->out, "%.3f", va_arg(arguments, double));
		} else {
			char *text = va_arg(arguments, char *);

			markup_text(page->view, text);
			if (*at == 't')
				free(text);
		}
	}
	va_end(arguments);
}

static void put_body(struct page *page, struct export_context *context)
{
	const struct section *all = context->all;

	put_html(page, "<header><h1>%s</h1>\n", page->profile->longest->program);
	print_heading(page);
	put_html(
		page,
		"<input id=\"search\" type=\"search\" placeholder=\"Search\" aria-label=\"Search for a name\">");
	put_html(page, "</header><main><div id=\"findings\">");
	print_findings(page);
	put_html(page, "</div>\n");
	if (all->line_count) {
		print_title(page->view, format_text("Callees"));
		put_html(page, "<div id=\"callees\">");
		print_table(page, all);
		put_html(page, "</div>\n");
	}
	put_edges(page, context);
	draw_timeline(page);
	draw_waterfalls(page);
	draw_flame_graph(page, context);
	print_waits(page);
	draw_top_down(page, all);
	draw_histograms(page, all);
	draw_batches(page, all);
	/* Beside samples, the hooks' time is of only a part of each thread's run. */
	if (page->rollup.samples < 0) {
		draw_heat_map(page, all);
		print_spread(page, all);
		print_slowest(page, all);
		print_thread_totals(page, all);
	}
	print_system(page);
	put_html(page, "</main><footer><h2>How to read this</h2>\n");
	print_legend(page);
	put_html(page, "</footer>\n");
}

static void export_html(struct export_context *context)
{
	struct view view = {.out = context->out,
			    .row_limit = MOST_ROWS,
			    .with_notes = true,
			    .markup = MARKUP_HTML,
			    .query = context->rollup.query};
	struct page page = {.view = &view, .profile = context->profile, .rollup = context->rollup};

	fputs(head, view.out);
	put_html(&page, "<title>pmshim: %s</title>\n", context->profile->longest->program);
	fprintf(view.out, "<style>\n%s</style></head><body>\n", page_style);
	put_body(&page, context);
	fprintf(view.out, "<script>\n%s</script></body></html>\n", page_script);
}

const struct exporter html_exporter = {
	.name = "html",
	.summary = "one page for a browser, which works offline",
	.write = export_html,
	.needs_every_thread = true,
	.shows_intervals = true,
};
