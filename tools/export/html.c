/* Writes one self-contained HTML page. Only sorting and zooming need its script. */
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

static const char style[] =
	":root{color-scheme:light dark;--paper:#fff;--ink:#1c2128;--faint:#59636e;--rule:#d8dee4;"
	"--panel:#f5f7f9;--accent:#1f6fd0;--flame:74%;--heat:255,140,60}\n"
	"@media(prefers-color-scheme:dark){:root{--paper:#14181d;--ink:#e4e9ee;--faint:#9aa5b1;"
	"--rule:#343c45;--panel:#1d232a;--accent:#6cb0ff;--flame:62%;--heat:176,68,16}}\n"
	"body{margin:0 auto;padding:1rem 1.5rem 3rem;max-width:76rem;background:var(--paper);"
	"color:var(--ink);font:14px/1.45 system-ui,sans-serif;font-variant-numeric:tabular-nums}\n"
	"h1{font-size:1.5rem;margin:.3rem 0}h2{font-size:1.05rem;margin:1.6rem 0 .5rem}\n"
	"h1,p,figcaption,.bars>span{overflow-wrap:anywhere}p{margin:.25rem 0}\n"
	"small,.note,.axis,header p,footer p{color:var(--faint)}\n"
	"button{all:unset;box-sizing:border-box;cursor:pointer}\n"
	":focus-visible{outline:2px solid var(--accent);outline-offset:-2px}\n"
	"#findings:has(p){margin:.8rem 0;padding:.4rem .8rem;background:var(--panel);"
	"border-left:3px solid var(--accent)}\n"
	".scroll{overflow:auto;max-height:36rem}table{border-collapse:collapse}\n"
	"td,th{padding:.2rem .6rem;text-align:right;white-space:pre;"
	"border-bottom:1px solid var(--rule)}\n"
	".text{text-align:left}td.text,tr>th.text{max-width:28rem;overflow-wrap:anywhere}\n"
	"thead th{position:sticky;top:0;background:var(--paper);vertical-align:bottom}\n"
	"td.text{white-space:pre-wrap;min-width:max(8rem,10vw)}\n"
	"th small{display:block;font-weight:400}th button{white-space:nowrap}\n"
	".sortable tr>:first-child{position:sticky;left:0;background:var(--paper)}"
	"thead th{z-index:1}thead th:first-child{z-index:2}\n"
	"tbody tr:hover{background:var(--panel)}\n"
	"[aria-sort=ascending] button:after{content:' \\25b2'}\n"
	"[aria-sort=descending] button:after{content:' \\25bc'}\n"
	"#flame,.frame>div{display:flex}.frame{width:var(--w);flex:none;min-width:0}\n"
	".frame>button{display:block;width:100%;line-height:1.6;text-indent:.3rem;overflow:hidden;"
	"white-space:nowrap;color:#111;background:hsl(var(--h),88%,var(--flame));"
	"box-shadow:inset -1px -1px var(--paper)}\n"
	".frame>.unhooked{background:hsl(210,12%,var(--flame))}\n"
	".frame>button:focus-visible{outline:2px solid #111;outline-offset:-3px}\n"
	".zoom{width:100%}:has(>.zoom)>.frame:not(.zoom){display:none}\n"
	".figures{display:grid;gap:.8rem;grid-template-columns:repeat(auto-fill,minmax(11.5rem,1fr)"
	")}"
	"\n"
	"figure{margin:0;padding:.5rem .6rem;background:var(--panel)}figcaption{font-weight:600}\n"
	"figure p>span{white-space:nowrap;margin-right:.4rem}\n"
	".histogram{display:flex;align-items:end;gap:1px;height:4.5rem;"
	"border-bottom:1px solid var(--faint)}\n"
	".histogram i{flex:1}figure i{background:var(--accent)}\n"
	".axis{display:flex;justify-content:space-between;font-size:.75rem}\n"
	".bars{display:grid;grid-template-columns:fit-content(35%) 1fr;gap:.2rem .7rem}\n"
	".bars>div{display:flex;white-space:nowrap;min-width:0}.batches i{margin:.2em .4em .2em "
	"0}\n"
	".key span{display:inline-block;padding:0 .5rem;margin-bottom:.3rem}\n"
	".key span,.top-down div span{color:#111;text-align:center;overflow:hidden}\n"
	".s0{background:#7fd1ae}.s1{background:#f4a3a3}.s2{background:#f3d27a}"
	".s3{background:#9cc3f5}.s4{background:#cbb7e8}\n"
	".heat td{background:rgba(var(--heat),var(--v));border:1px solid var(--paper)}\n"
	".dense td{padding:0;min-width:.9rem}.dense td span{font-size:0}\n"
	".dense [scope=col]{writing-mode:vertical-rl;padding:.2rem 0;font:.7rem/1 sans-serif}\n";

static const char script[] =
	"const units = {us: 1e3, ms: 1e6, s: 1e9, k: 1e3, M: 1e6, G: 1e9, T: 1e12};\n"
	"function amount(text) {\n"
	"  const found = /(-?[\\d.]+) ?(\\w*)/.exec(text.replaceAll(',', ''));\n"
	"  return found ? found[1] * (units[found[2]] ?? 1) : NaN;\n"
	"}\n"
	"for (const th of document.querySelectorAll('.sortable th')) th.onclick = () => {\n"
	"  const body = th.closest('table').tBodies[0], isText = th.className == 'text';\n"
	"  const up = th.ariaSort ? th.ariaSort == 'descending' : isText;\n"
	"  const text = row => row.cells[th.cellIndex].textContent;\n"
	"  const order = (a, b) => isText ? a.localeCompare(b, 'en', {numeric: true}) * (up ? 1 : "
	"-1)\n"
	"    : isNaN(amount(a)) - isNaN(amount(b)) || (amount(a) - amount(b)) * (up ? 1 : -1);\n"
	"  for (const other of th.parentNode.cells) other.ariaSort = null;\n"
	"  th.ariaSort = up ? 'ascending' : 'descending';\n"
	"  body.append(...[...body.rows].sort((a, b) => order(text(a), text(b))));\n"
	"};\n"
	"function zoom(box) {\n"
	"  for (const old of document.querySelectorAll('.zoom')) old.classList.remove('zoom');\n"
	"  for (; box; box = box.parentNode.closest('.frame')) box.classList.add('zoom');\n"
	"}\n"
	"for (const button of document.querySelectorAll('.frame>button')) {\n"
	"  button.onclick = () => zoom(button.parentNode.matches('.zoom:not(:has(.zoom))')\n"
	"    ? null : button.parentNode);\n"
	"  button.onfocus = () => document.getElementById('frame').textContent = button.title;\n"
	"}\n"
	"onkeydown = event => { if (event.key == 'Escape') zoom(null); };\n";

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
	put_html(page, "</header><main><div id=\"findings\">");
	print_findings(page);
	put_html(page, "</div>\n");
	if (all->line_count) {
		print_title(page->view, format_text("Callees"));
		print_table(page, all);
	}
	draw_flame_graph(page, context);
	print_waits(page);
	draw_top_down(page, all);
	draw_histograms(page, all);
	draw_batches(page, all);
	draw_heat_map(page, all);
	print_spread(page, all);
	print_slowest(page, all);
	print_thread_totals(page, all);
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
	fprintf(view.out, "<style>\n%s</style></head><body>\n", style);
	put_body(&page, context);
	fprintf(view.out, "<script>\n%s</script></body></html>\n", script);
}

const struct exporter html_exporter = {
	.name = "html",
	.summary = "one page for a browser, which works offline",
	.write = export_html,
	.needs_every_thread = true,
};
