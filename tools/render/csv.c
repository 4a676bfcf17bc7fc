/* RFC 4180. docs/report.md defines the columns. */
#include <unistd.h>

#include "render/render.h"
#include "tool.h"

static void put_field(FILE *out, const char *text, char after)
{
	char *safe = isatty(fileno(out)) ? printable(text) : NULL;
	/* A spreadsheet would run it as a formula. */
	bool formula = *text && strchr("=+-@\t\r", *text);
	bool quoted = strpbrk(text, ",\"\r\n");

	fprintf(out, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
	for (const char *c = safe ? safe : text; *c; c++)
		fprintf(out, *c == '"' ? "\"%c" : "%c", *c);
	fprintf(out, "%s%s", quoted ? "\"" : "", after == ',' ? "," : "\r\n");
	free(safe);
}

static void put_if_measured(FILE *out, uint64_t calls, uint64_t value)
{
	if (calls)
		fprintf(out, "%lu", value);
	fputc(',', out);
}

static void put_row(FILE *out, const struct row *row, const char *event, struct sums sums)
{
	put_field(out, row->function.name, ',');
	put_field(out, row->function.module, ',');
	put_field(out, event, ',');
	fprintf(out, "%lu,%lu,%lu,", row->calls, sums.measured, sums.items);
	put_if_measured(out, sums.outer, sums.total);
	put_if_measured(out, sums.measured, sums.self);
	fprintf(out, "%lu,%lu,%lu,%lu,", sums.idle, sums.idle_total, sums.outer, row->open);
	put_field(out, row->function.symbol, ',');
	put_field(out, row->function.address, row->thread.name ? ',' : '\n');
	if (row->thread.name) {
		fprintf(out, "%lu,%lu,", row->thread.pid, row->thread.tid);
		put_field(out, row->thread.name, '\n');
	}
}

void render_rows_csv(FILE *out, const struct profile *profile)
{
	fprintf(out,
		"callee,module,event,calls,measured,items,total,self,idle,idle_total,outer,open,"
		"symbol,address%s\r\n",
		profile->by_thread ? ",pid,tid,thread" : "");
	for (const struct row *row = profile->rows; row; row = row->hh.next) {
		for (size_t i = 0; i < profile->event_count; i++)
			if (profile->events[i].source)
				put_row(out, row, profile->events[i].name, row_sums(row, i));
		if (!profile->event_count)
			put_row(out, row, "", (struct sums){0});
	}
}

void render_hooks_csv(FILE *out, const struct profile *profile)
{
	fputs("symbol,module,method,reason\r\n", out);
	for (const struct hook *hook = profile->hooks; hook; hook = hook->hh.next) {
		put_field(out, hook->function.name, ',');
		put_field(out, hook->function.module, ',');
		put_field(out, hook->method, ',');
		put_field(out, hook->reason, '\n');
	}
}
