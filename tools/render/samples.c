#include "render/samples.h"

#include <math.h>

#include "render/units.h"
#include "tool.h"

#define FEW_SAMPLES 200
/* The calls that a hook saw in less time than this are no fair picture. */
#define BRIEF_HOOK_NS 50000000
#define BELIEVABLE_FACTOR 3
#define MOST_WAITS 5
#define NAME_WIDTH_MIN 20
#define NAME_WIDTH_MAX 72
#define MODULE_WIDTH 20
/* Smaller shares get no line in the legend. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_KERNEL_SHARE 0.1
/* Of the run, for one thread. */
#define NOTABLE_WAIT 0.05

enum {
	NAME,
	MODULE,
	SELF,
	SELF_ERROR,
	TOTAL,
	TOTAL_ERROR,
	RATE,
	MEAN,
	P99,
};

static uint64_t count_samples(const struct page *page)
{
	uint64_t all = 0;

	TABLE_EACH(page->profile->callees, callee)
		add_count(&all, callee->samples);
	return all;
}

static char *share_text(struct page *page, uint64_t part, uint64_t all, bool is_bracketed)
{
	if (!all)
		return cost_text(page, -1, NAN, false);
	return format_text(is_bracketed ? "(%.1f)" : "%.1f", 100 * (double)part / (double)all);
}

/* The standard error of a share, with the Agresti-Coull correction for few samples. */
static char *error_text(uint64_t part, uint64_t all)
{
	double count = (double)all + 4, share = ((double)PMS_MIN(part, all) + 2) / count;

	return all ? format_text("%.1f", 100 * sqrt(share * (1 - share) / count)) : NULL;
}

/* A recursion's time counts once, so that this times the rate of calls is a share of the run. The
 * first calls of a hot function are all timed, so only the later draws are a fair sample of it. */
static double mean_time(const struct page *page, const struct line *line)
{
	struct sums time = figures_sums(&line->figures, page->rollup.time);

	if (line->timing.is_sampled && !isnan(line->timing.total))
		return line->timing.total / (double)line->figures.calls;
	return time.outer ? (double)time.total / (double)time.measured : NAN;
}

/* A function that was short at first is timed only now and then, which can miss a few long calls.
 * The samples show that: they put far more time in it than the estimate does. */
static bool belies_samples(const struct page *page, const struct line *line)
{
	const struct profile *profile = page->profile;
	double share = (double)figures_sums(&line->figures, page->rollup.samples).total /
		       (double)PMS_MAX(count_samples(page), 1);
	double hooked = (double)line->callee->function->hooked.longest /
			(double)profile->longest->duration_ns;

	return line->callee->function->is_entry_only &&
	       BELIEVABLE_FACTOR * mean_time(page, line) * (double)line->figures.calls <
		       share * hooked * (double)profile->sampling.user_ns;
}

static void set_calls(struct page *page, struct grid_column *columns, size_t row,
		      const struct line *line)
{
	const struct figures *figures = &line->figures;
	double rate = (double)figures->calls * PMS_NS_PER_SECOND /
		      (double)line->callee->function->hooked.longest;

	/* The probes slowed such a function down, so it is called more often than this without. */
	if (line->callee->function->is_too_hot) {
		grid_set(&columns[RATE], row,
			 mark_text(cost_text(page, -1, rate, false), ">", true,
				   &page->has_unhooked));
		return;
	}
	if (line->callee->function->hooked.longest <
	    PMS_MIN(BRIEF_HOOK_NS, page->profile->longest->duration_ns / 10))
		return;
	page->has_call_times = true;
	grid_set(&columns[RATE], row, cost_text(page, -1, rate, false));
	if (belies_samples(page, line)) {
		grid_set(&columns[MEAN], row, cost_text(page, -1, NAN, false));
		return;
	}
	grid_set(&columns[MEAN], row, call_time_text(page, line, mean_time(page, line), 1));
	if (figures_have_latency(figures))
		grid_set(&columns[P99], row,
			 call_time_text(page, line, (double)detail_percentile(figures->detail, 990),
					1));
}

static void set_row(struct page *page, const struct section *section, struct grid_column *columns,
		    size_t row)
{
	const struct line *line = section->lines[row];
	struct sums samples = figures_sums(&line->figures, page->rollup.samples);
	bool is_inlined = line->callee && line->callee->function->is_inlined;
	uint64_t self = is_inlined ? line->inlined : samples.self;

	page->has_inlined |= is_inlined;
	grid_set(&columns[NAME], row, format_text("%s", line->label));
	grid_set(&columns[SELF], row, share_text(page, self, section->all_samples, is_inlined));
	grid_set(&columns[SELF_ERROR], row, error_text(self, section->all_samples));
	if (!line->callee)
		return;
	grid_set(&columns[MODULE], row, format_text("%s", line->module));
	grid_set(&columns[TOTAL], row,
		 share_text(page, samples.total, section->all_samples, false));
	grid_set(&columns[TOTAL_ERROR], row, error_text(samples.total, section->all_samples));
	if (line->figures.calls)
		set_calls(page, columns, row, line);
}

/* A template's name can fill a screen, and would push the figures off it. */
static void narrow_names(struct grid *grid, size_t width)
{
	struct grid_column *name = &grid->columns[NAME], *module = &grid->columns[MODULE];
	size_t taken = 0;

	module->width = PMS_MIN(module->width, MODULE_WIDTH);
	for (size_t i = MODULE; i < grid->column_count; i++)
		taken += grid->columns[i].used ? grid->columns[i].width + GRID_GAP : 0;
	width = PMS_MAX(width - PMS_MIN(width, taken), NAME_WIDTH_MIN);
	name->width = PMS_MIN(name->width, PMS_MIN(width, NAME_WIDTH_MAX));
}

void add_sample_columns(struct page *page, const struct section *section, struct grid *grid)
{
	grid_add_column(grid, "", page->view->query.by == BY_MODULE ? "module" : "function", true);
	grid_add_column(grid, "", "module", true);
	grid_add_column(grid, "% of CPU", "self", false);
	grid_add_column(grid, "% of CPU", "±", false);
	grid_add_column(grid, "% of CPU", "total", false);
	grid_add_column(grid, "% of CPU", "±", false);
	grid_add_column(grid, "while hooked", "calls/s", false);
	grid_add_column(grid, "while hooked", "/call", false);
	grid_add_column(grid, "while hooked", "p99", false);
	for (size_t row = 0; row < grid->row_count; row++)
		set_row(page, section, grid->columns, row);
	if (page->view->width != SIZE_MAX || page->view->row_limit != SIZE_MAX)
		narrow_names(grid, page->view->width);
}

/* The longest wait that comes after `previous`, which may be NULL. */
static const struct wait *next_wait(const struct profile *profile, const struct wait *previous)
{
	const struct wait *next = NULL;
	bool is_past = false;

	TABLE_EACH(profile->sampling.waits, wait) {
		if ((!previous || wait->ns < previous->ns ||
		     (is_past && wait->ns == previous->ns)) &&
		    (!next || wait->ns > next->ns))
			next = wait;
		is_past |= wait == previous;
	}
	return next;
}

void print_waits(const struct page *page)
{
	double duration = (double)page->profile->longest->duration_ns;
	const struct wait *waits[MOST_WAITS], *wait = NULL;
	struct grid grid = {0};
	size_t count = 0;

	while (count < MOST_WAITS && (wait = next_wait(page->profile, wait)) &&
	       (double)wait->ns >= NOTABLE_WAIT * duration)
		waits[count++] = wait;
	if (!count)
		return;
	grid.row_count = count;
	grid_add_column(&grid, "", "function", true);
	grid_add_column(&grid, "", "waits in", true);
	grid_add_column(&grid, "", "thread", true);
	grid_add_column(&grid, "", "time", false);
	for (size_t i = 0; i < count; i++) {
		char *time = format_time((double)waits[i]->ns);

		grid_set(&grid.columns[0], i,
			 format_text("%s", *waits[i]->caller ? waits[i]->caller : "(unknown)"));
		grid_set(&grid.columns[1], i, format_text("%s", waits[i]->call));
		grid_set(&grid.columns[2], i, format_text("%s", waits[i]->thread));
		grid_set(&grid.columns[3], i, format_text("~%s", time));
		free(time);
	}
	print_title(page->view, format_text("Waiting, off the CPU, summed over threads"));
	grid_print(&grid, page->view);
	grid_free(&grid);
}

static double percent(uint64_t part, uint64_t all)
{
	return 100 * (double)part / (double)PMS_MAX(all, 1);
}

static void print_count(const struct page *page, uint64_t all)
{
	const struct sampling *sampling = &page->profile->sampling;
	char *count = format_count(all), *cpu = format_time((double)sampling->cpu_ns), *text;

	if (!all)
		text = format_text(
			"No samples, in %s of CPU time; run it for longer, or sample more often with -F.",
			cpu);
	else if (all < FEW_SAMPLES)
		text = format_text(
			"Only %s sample%s, in %s of CPU time, so the shares are rough; run it for longer, or sample more often with -F. ± is the standard error.",
			count, plural(all), cpu);
	else
		text = format_text("%s samples, in %s of CPU time. ± is the standard error.", count,
				   cpu);
	if (all &&
	    (double)sampling->user_ns < (1 - NOTABLE_KERNEL_SHARE) * (double)sampling->cpu_ns)
		append_text(
			&text,
			" The shares are of user space: %.0f%% of the time was in the kernel, or in threads too brief to sample.",
			100 - percent(sampling->user_ns, sampling->cpu_ns));
	print_wrapped(page->view, text);
	free(count);
	free(cpu);
}

static void print_hooking(const struct page *page, uint64_t all)
{
	const struct sampling *sampling = &page->profile->sampling;

	if (sampling->in_hooked_calls || sampling->in_pmshim)
		print_wrapped(
			page->view,
			format_text(
				"%.0f%% of the samples were inside hooked calls. Another %.1f%% were in pmshim's own code, and are in no row.",
				percent(sampling->in_hooked_calls, all),
				percent(sampling->in_pmshim, all)));
	if (page->has_call_times)
		print_wrapped(
			page->view,
			format_text("/call and p99 are the time of a call, with its callees."));
	if (page->has_unhooked)
		print_wrapped(
			page->view,
			format_text(
				"> marks a function that was unhooked, because its calls would pass the budget."));
}

/* The samples whose stacks could not be followed to the start of their thread. */
static uint64_t count_incomplete(const struct page *page)
{
	uint64_t count = 0;

	TABLE_EACH(page->profile->threads, thread) {
		TABLE_EACH(thread->rows, row) {
			const struct node *root = row->node;

			while (root->parent)
				root = root->parent;
			if (strcmp(root->callee->name, UNKNOWN_CALLERS) == 0)
				add_count(&count,
					  figures_sums(&row->figures, page->rollup.samples).self);
		}
	}
	return count;
}

static void print_gaps(const struct page *page, uint64_t all)
{
	uint64_t incomplete = count_incomplete(page), lost = page->profile->sampling.lost;
	double notable = NOTABLE_SHARE * (double)all;

	TABLE_EACH(page->profile->callees, callee)
		if (callee->function->is_unnamed && (double)callee->samples > notable)
			print_wrapped(page->view, format_text("%s: %s.", callee->name,
							      callee->function->obstacle));
	if ((double)incomplete > notable)
		print_wrapped(
			page->view,
			format_text(
				"%.0f%% of the stacks were cut short, most often for being too deep to copy, so the outermost functions' totals are too low.",
				percent(incomplete, all)));
	if ((double)lost > notable)
		print_wrapped(
			page->view,
			format_text(
				"%lu more sample%s came faster than they could be read; sample less often with -F.",
				lost, plural(lost)));
}

void print_sample_legend(const struct page *page)
{
	uint64_t all;

	if (page->rollup.samples < 0)
		return;
	all = count_samples(page);
	print_count(page, all);
	if (page->has_inlined)
		print_wrapped(
			page->view,
			format_text(
				"A share in brackets is inlined code, and is also in the self of the functions that hold it."));
	print_hooking(page, all);
	print_gaps(page, all);
}
