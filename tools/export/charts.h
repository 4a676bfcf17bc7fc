/* The charts of the HTML report. Each prints nothing if the profile has no data for it. */
#pragma once

#include "export/export.h"
#include "render/page.h"

void draw_flame_graph(struct page *page, struct export_context *context);
void draw_timeline(struct page *page);
void draw_waterfalls(struct page *page);
/* Prints nothing that is seen until a callee is clicked. */
void put_edges(struct page *page, const struct export_context *context);
void draw_top_down(struct page *page, const struct section *section);
void draw_histograms(struct page *page, const struct section *section);
void draw_batches(struct page *page, const struct section *section);
void draw_heat_map(struct page *page, const struct section *section);

/* Like fprintf(), but with only %s, which is escaped, %t, which is escaped and freed, and %f. */
void put_html(const struct page *page, const char *format, ...);
