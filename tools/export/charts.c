/* Top-down bars, latency histograms, and cost against the size of a batch. */
#include "export/charts.h"

#include <math.h>

#include "render/units.h"
#include "tool.h"

#define CHARTED_CALLEES 24
#define BARS 48
#define SERIES_COLOURS 5

/* Whether this is a top-level category of the top-down bundle; those add up to 100%. A subcategory
 * is named "Category: part". */
static bool is_level_one(const struct metric *metric, const char *bundle)
{
	return metric_is_top_down(metric) && !strchr(metric->name, ':') &&
	       (!bundle || metric->bundle == bundle);
}

static double share_of(const struct page *page, const struct metric *metric,
		       const struct line *line)
{
	struct evaluator evaluator;

	evaluator_init(&evaluator, page->profile, metric);
	return evaluator_run_on_row(&evaluator, page->profile, &line->figures, line->has_items);
}

static bool has_shares(const struct page *page, const char *bundle, const struct line *line)
{
	TABLE_EACH(page->profile->metrics, metric)
		if (is_level_one(metric, bundle) && isnan(share_of(page, metric, line)))
			return false;
	return true;
}

/* Writes the line's stacked bar, or the colour key if `line` is NULL. */
static void put_shares(struct page *page, const char *bundle, const struct line *line)
{
	int series = 0;

	TABLE_EACH(page->profile->metrics, metric) {
		double share = line ? share_of(page, metric, line) : 0;

		if (!is_level_one(metric, bundle))
			continue;
		put_html(page, "<span class=\"%t\"", format_text("s%d", series++ % SERIES_COLOURS));
		if (line)
			put_html(page, " style=\"width:%f%\" title=\"%t\">%t</span>",
				 PMS_MAX(share, 0), format_text("%s: %.1f%%", metric->name, share),
				 format_text("%.0f%%", share));
		else
			put_html(page, ">%s</span>", metric->name);
	}
}

static void draw_shares(struct page *page, const struct section *section, const char *bundle)
{
	size_t drawn = 0;

	for (size_t i = 0; i < section->line_count && drawn < CHARTED_CALLEES; i++) {
		if (!has_shares(page, bundle, section->lines[i]))
			continue;
		if (!drawn++) {
			put_html(page, "<h2>Top-down: where the pipeline's slots went</h2>"
				       "<p class=\"key\">");
			put_shares(page, bundle, NULL);
			put_html(page, "</p><div class=\"bars top-down\">\n");
		}
		put_html(page, "<span>%s</span><div>", section->lines[i]->label);
		put_shares(page, bundle, section->lines[i]);
		put_html(page, "</div>\n");
	}
	put_html(page, drawn ? "</div>\n" : "");
}

void draw_top_down(struct page *page, const struct section *section)
{
	const char *bundle = NULL;

	TABLE_EACH(page->profile->metrics, metric) {
		if (!is_level_one(metric, NULL) || metric->bundle == bundle)
			continue;
		bundle = metric->bundle;
		draw_shares(page, section, bundle);
	}
}

static void draw_histogram(struct page *page, const struct line *line)
{
	const struct detail *detail = line->figures.detail;
	double least = (double)PMS_MIN(detail->buckets[0].middle, detail->max), tallest = 0;
	double low = log1p(least), step = PMS_MAX(log1p((double)detail->max) - low, 1) / BARS;
	double calls[BARS] = {0};

	for (size_t i = 0; i < detail->bucket_count; i++) {
		double at = (log1p((double)detail->buckets[i].middle) - low) / step;
		double *bar = &calls[(size_t)PMS_MIN(PMS_MAX(at, 0), BARS - 1)];

		*bar += (double)detail->buckets[i].calls;
		tallest = PMS_MAX(tallest, *bar);
	}
	put_html(
		page,
		"<figure><figcaption title=\"%s\">%s</figcaption><div class=\"histogram\" role=\"img\" "
		"aria-label=\"Calls by their %s\">",
		line->label, line->label, profile_clock_name(page->profile));
	for (size_t i = 0; i < BARS; i++)
		put_html(page, "<i style=\"height:%f%\" title=\"%t from %t\"></i>",
			 100 * log1p(calls[i]) / log1p(tallest), format_count(to_count(calls[i])),
			 clock_text(page->profile, expm1(low + (double)i * step)));
	put_html(
		page,
		"</div><p class=\"axis\"><span>%t</span><span>%t</span><span>%t</span></p><p class=\"percentiles\">",
		clock_text(page->profile, least),
		clock_text(page->profile, expm1(low + BARS * step / 2)),
		clock_text(page->profile, expm1(low + BARS * step)));
	for (size_t i = 0; i < PMS_COUNT(percentiles); i++)
		put_html(page, "<span><small>%s</small> %t</span> ", percentiles[i].name,
			 call_time_text(
				 page, line,
				 (double)detail_percentile(detail, percentiles[i].thousandths), 1));
	put_html(page, "</p></figure>\n");
}

static double time_per_item(const struct batch *batch)
{
	return batch->items ? (double)batch->time / (double)batch->items : 0;
}

static void draw_batch_bars(struct page *page, const struct line *line)
{
	const struct detail *detail = line->figures.detail;
	double costliest = 1e-9;

	for (size_t i = 0; i < detail->batch_count; i++)
		costliest = PMS_MAX(costliest, time_per_item(&detail->batches[i]));
	put_html(page,
		 "<figure><figcaption title=\"%s\">%s</figcaption><div class=\"bars batches\">",
		 line->label, line->label);
	for (size_t i = 0; i < detail->batch_count; i++) {
		const struct batch *batch = &detail->batches[i];

		if (batch->items)
			put_html(page,
				 "<span>%t</span><div title=\"%t calls\"><i "
				 "style=\"width:%f%\"></i>%t</div>",
				 format_batch(i), format_count(batch->calls),
				 45 * time_per_item(batch) / costliest,
				 call_time_text(page, line,
						(double)batch->time / (double)batch->calls,
						(double)batch->items / (double)batch->calls));
	}
	put_html(page, "</div></figure>\n");
}

static bool has_batches(const struct figures *figures)
{
	return figures->detail && figures->detail->batch_count;
}

static void draw_figures(struct page *page, const struct section *section, const char *heading,
			 bool (*has)(const struct figures *),
			 void (*draw)(struct page *, const struct line *))
{
	size_t drawn = 0;

	for (size_t i = 0; i < section->line_count && drawn < CHARTED_CALLEES; i++) {
		if (!has(&section->lines[i]->figures))
			continue;
		if (!drawn++)
			put_html(page, "<h2>%s</h2><div class=\"figures\">\n", heading);
		draw(page, section->lines[i]);
	}
	put_html(page, drawn ? "</div>\n" : "");
}

void draw_histograms(struct page *page, const struct section *section)
{
	draw_figures(page, section,
		     page->profile->by_valgrind
			     ? "Calls by their instructions, both on log scales"
			     : "Latency: calls by their time, both on log scales",
		     figures_have_latency, draw_histogram);
}

void draw_batches(struct page *page, const struct section *section)
{
	draw_figures(page, section,
		     page->profile->by_valgrind
			     ? "Instructions for each item, by the items in a call"
			     : "Time for each item, by the items in a call",
		     has_batches, draw_batch_bars);
}
