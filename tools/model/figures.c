#include "model/figures.h"

#include <stdlib.h>

#include "tool.h"

#define FIELD(name) #name, offsetof(struct sums, name)

const struct sum_field sum_fields[] = {
	{FIELD(measured)},   {FIELD(outer)},	  {FIELD(items)},      {FIELD(total)},
	{FIELD(self)},	     {FIELD(idle)},	  {FIELD(idle_total)}, {FIELD(total_probe)},
	{FIELD(self_probe)}, {FIELD(idle_probe)}, {FIELD(noise)},      {FIELD(covered)},
};

bool figures_add_sums(struct figures *figures, size_t event, struct sums sums)
{
	bool fits = true;

	LENGTHEN(figures->sums, figures->sum_count, event + 1);
	for (size_t i = 0; i < PMS_COUNT(sum_fields); i++)
		fits &= add_count(sum_field(&figures->sums[event], i), *sum_field(&sums, i));
	return fits;
}

void figures_add(struct figures *to, const struct figures *from)
{
	add_count(&to->calls, from->calls);
	add_count(&to->open, from->open);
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
	detail_free(figures->detail);
}

struct sums figures_sums(const struct figures *figures, int event)
{
	return (size_t)event < figures->sum_count ? figures->sums[event] : (struct sums){0};
}

bool figures_have_latency(const struct figures *figures)
{
	return figures->detail && figures->detail->calls;
}

void figures_correct(struct figures *figures)
{
	for (size_t i = 0; i < figures->sum_count; i++) {
		struct sums *sums = &figures->sums[i];

		sums->total -= PMS_MIN(sums->total, sums->total_probe);
		sums->self -= PMS_MIN(sums->self, sums->self_probe);
		sums->idle_total -= PMS_MIN(sums->idle_total, sums->idle_probe);
	}
}
