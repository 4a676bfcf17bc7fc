#include "model/figures.h"

#include <math.h>
#include <stdlib.h>

#include "tool.h"

#define FIELD(name) #name, offsetof(struct sums, name)

const struct sum_field sum_fields[] = {
	{FIELD(measured)},   {FIELD(outer)},	  {FIELD(items)},      {FIELD(total)},
	{FIELD(self)},	     {FIELD(idle)},	  {FIELD(idle_total)}, {FIELD(total_probe)},
	{FIELD(self_probe)}, {FIELD(idle_probe)}, {FIELD(noise)},      {FIELD(covered)},
};

#define DRAW(name) #name, offsetof(struct draws, name)

const struct sum_field draw_fields[] = {
	{DRAW(from)},
	{DRAW(calls)},
	{DRAW(self)},
	{DRAW(total)},
	{DRAW(norm)},
	{"exact_self", offsetof(struct draws, late_self)},
	{"exact_total", offsetof(struct draws, late_total)},
	{DRAW(in_skipped)},
};

void draws_add(struct draws *to, struct draws from)
{
	uint64_t norm = to_count(hypot((double)to->norm, (double)from.norm));

	for (size_t i = 0; i < PMS_COUNT(draw_fields); i++)
		add_count(draw_field(to, i), *draw_field(&from, i));
	to->norm = norm;
	to->is_given |= from.is_given;
}

void draws_complement(struct draws *draws, struct sums time)
{
	draws->late_self = time.self - PMS_MIN(time.self, draws->late_self);
	draws->late_total = time.total - PMS_MIN(time.total, draws->late_total);
}

struct rare_figures *figures_rare(struct figures *figures)
{
	if (!figures->rare)
		figures->rare = checked(calloc(1, sizeof(*figures->rare)));
	return figures->rare;
}

void figures_add_untimed(struct figures *figures, const char *reason, uint64_t calls)
{
	struct untimed model = {.reason = reason};

	if (calls)
		add_count(&TABLE_GET(figures_rare(figures)->untimed, model, reason)->calls, calls);
}

static void add_open_time(struct open_time *to, struct open_time from)
{
	add_count(&to->self, from.self);
	add_count(&to->total, from.total);
}

void figures_add_open_time(struct figures *figures, struct open_time time)
{
	add_open_time(&figures_rare(figures)->open_time, time);
}

static void add_rare(struct figures *to, const struct rare_figures *from)
{
	struct rare_figures *rare = figures_rare(to);

	add_open_time(&rare->open_time, from->open_time);
	rare->open_for = PMS_MAX(rare->open_for, from->open_for);
	add_open_time(&rare->earlier_time, from->earlier_time);
	draws_add(&rare->draws, from->draws);
	TABLE_EACH(from->untimed, untimed)
		figures_add_untimed(to, untimed->reason, untimed->calls);
}

bool sums_add(struct sums *to, struct sums from)
{
	bool fits = true;

	for (size_t i = 0; i < PMS_COUNT(sum_fields); i++)
		fits &= add_count(sum_field(to, i), *sum_field(&from, i));
	return fits;
}

bool figures_add_sums(struct figures *figures, size_t event, struct sums sums)
{
	LENGTHEN(figures->sums, figures->sum_count, event + 1);
	return sums_add(&figures->sums[event], sums);
}

void figures_add(struct figures *to, const struct figures *from)
{
	add_count(&to->calls, from->calls);
	add_count(&to->open, from->open);
	if (from->rare)
		add_rare(to, from->rare);
	for (size_t i = from->sum_count; i--;)
		figures_add_sums(to, i, from->sums[i]);
	if (from->detail)
		detail_add(figures_detail(to), from->detail);
}

struct detail *figures_detail(struct figures *figures)
{
	if (!figures->detail)
		figures->detail = checked(calloc(1, sizeof(*figures->detail)));
	return figures->detail;
}

void figures_free(struct figures *figures)
{
	free(figures->sums);
	if (figures->rare)
		FREE_TABLE(figures->rare->untimed, (void)0);
	free(figures->rare);
	detail_free(figures->detail);
}

bool figures_have_latency(const struct figures *figures)
{
	return figures->detail && figures->detail->calls;
}

bool figures_have_counts(const struct figures *figures)
{
	for (size_t i = 0; i < figures->sum_count; i++)
		if (figures->sums[i].measured)
			return true;
	return figures->calls;
}

bool figures_are_used(const struct figures *figures)
{
	return figures_have_counts(figures) || rare_of(figures)->open_time.total;
}

uint64_t figures_unread(const struct figures *figures, int event)
{
	struct sums sums = figures_sums(figures, event);
	uint64_t read = sums.measured;

	add_count(&read, sums.idle);
	add_count(&read, figures->open);
	return figures->calls - PMS_MIN(figures->calls, read);
}

void sums_correct(struct sums *sums)
{
	/* Otherwise self has recursive calls whose outer call is open or untimed. */
	bool total_holds_self = sums->outer >= sums->measured || sums->total >= sums->self;

	sums->total -= PMS_MIN(sums->total, sums->total_probe);
	sums->self -= PMS_MIN(sums->self, sums->self_probe);
	sums->idle_total -= PMS_MIN(sums->idle_total, sums->idle_probe);
	/* Callees that noise has put below zero count as zero here, as they do in their rows. */
	if (sums->outer && total_holds_self)
		sums->total = PMS_MAX(sums->total, sums->self);
}

void figures_correct(struct figures *figures)
{
	for (size_t i = 0; i < figures->sum_count; i++)
		sums_correct(&figures->sums[i]);
}

/* A report gives the noise of self alone. Noise grows with the probes that a sum holds. */
double sums_total_noise(struct sums sums)
{
	return (double)sums.noise *
	       (sums.self_probe ? fmax((double)sums.total_probe / (double)sums.self_probe, 1) : 1);
}

double sums_call_noise(struct sums sums)
{
	return sums.measured ? sums_total_noise(sums) / (double)sums.measured : 0;
}
