/* A page is one rendering of a profile in a view. This declares its parts, such as the heading,
 * tables and legend, and the helpers that they share. */
#pragma once

#include "model/metric.h"
#include "model/tree.h"
#include "render/grid.h"

#define NOISE_LEGEND "? marks a cost that is within the probes' own noise."

struct page {
	const struct view *view;
	const struct profile *profile;
	struct rollup rollup;
	bool has_latency, has_spread; /* whether the profile has such figures for this view */
	/* The marks and columns printed so far, which the legend must explain. */
	bool has_gaps, has_estimates, has_noise, has_lower_bounds, has_coverage, has_outside,
		has_metrics, has_open_time, has_open_share, has_idle_time, has_errors;
	bool has_inlined, has_call_times, has_unhooked;
};

struct page page_make(const struct view *view, const struct profile *profile);
void page_free(struct page *page);
/* How many of the section's lines the view shows. */
size_t page_rows(const struct page *page, const struct section *section);
/* Prints the grid, and frees it. Says so if there were more than its `row_count` rows. */
void page_print(const struct page *page, struct grid *grid, size_t all_rows);

/* The texts of cells, allocated. NAN gives a dash, and an estimate gets its mark. */
/* An amount of the profile's clock (see profile_clock()) with its unit, and the clock's name for
 * the start of a title. */
char *clock_text(const struct profile *profile, double amount);
const char *clock_title(const struct profile *profile);
char *cost_text(struct page *page, int event, double value, bool is_estimate);
char *percent_text(struct page *page, double part, double whole, bool is_estimate);
char *metric_text(struct page *page, const struct metric *metric, double value, bool is_estimate);
/* Takes over `text`, and returns it. If the mark applies, it comes first, and *was_used is set so
 * that the legend explains it. */
char *mark_text(char *text, const char *mark, bool applies, bool *was_used);
/* The same, for the ~ of an estimate. */
char *estimate_text(struct page *page, char *text, bool is_estimate);
/* The same, for the ? of a cost that `noise` could be all of. */
char *noise_text(struct page *page, char *text, double cost, double noise);
/* The same, for the * of a time that includes open calls. */
char *open_text(struct page *page, char *text, bool is_open);
/* A cost with all its marks. */
char *marked_text(struct page *page, int event, struct cost cost);
/* The time of one of the line's calls with its callees, divided by `items`. */
char *call_time_text(struct page *page, const struct line *line, double time, double items);

/* Each of these prints nothing if it has nothing to show. */
void print_heading(const struct page *page);
void print_table(struct page *page, const struct section *section);
void print_untimed(const struct page *page, const struct section *section);
void print_twins(const struct page *page, const struct section *section);
void print_tree(struct page *page, const struct section *section);
void print_neighbours(struct page *page, const struct section *section);
void print_latency(struct page *page, const struct section *section);
void print_slowest(struct page *page, const struct section *section);
void print_batches(struct page *page, const struct section *section);
void print_spread(struct page *page, const struct section *section);
void print_thread_totals(struct page *page, const struct section *section);
void print_system(struct page *page);
void print_findings(const struct page *page);
void print_legend(const struct page *page);
void print_notes(const struct view *view, const struct profile *profile);

/* Whether a callee was measured in more than one report, and the view sums over them. */
bool rollup_has_spread(const struct rollup *rollup);
/* Whether CSV and JSON list the branch, under the view's focus and filter. */
bool view_lists_branch(const struct view *view, const struct branch *branch);
/* "worker (tid 4712)", with its process if there are several. Allocated. */
char *thread_label(const struct profile *profile, const struct thread *thread);
