#include "model/difference.h"

#include <math.h>

#include "tool.h"

static uint64_t less(uint64_t count, uint64_t by)
{
	return count - PMS_MIN(count, by);
}

static uint64_t calls_read(const struct figures *figures)
{
	uint64_t most = 0;

	for (size_t i = 0; i < figures->sum_count; i++)
		most = PMS_MAX(most, figures->sums[i].measured + figures->sums[i].idle);
	return most;
}

void figures_hold_back_open_calls(struct figures *figures)
{
	figures->calls = PMS_MAX(less(figures->calls, figures->open), calls_read(figures));
	figures->open = 0;
}

/* Time that was open earlier and no longer is has moved into the sums. */
static void subtract_level(uint64_t *open, uint64_t *ended, uint64_t earlier)
{
	*ended = less(earlier, *open);
	*open = less(*open, earlier);
}

static void subtract_draws(struct draws *from, struct draws earlier)
{
	double norm = (double)from->norm, earlier_norm = (double)earlier.norm;

	for (size_t i = 0; i < PMS_COUNT(draw_fields); i++)
		*draw_field(from, i) = less(*draw_field(from, i), *draw_field(&earlier, i));
	from->norm = to_count(sqrt(fmax(norm * norm - earlier_norm * earlier_norm, 0)));
}

static void subtract_rare(struct rare_figures *from, const struct rare_figures *earlier)
{
	subtract_level(&from->open_time.self, &from->earlier_time.self, earlier->open_time.self);
	subtract_level(&from->open_time.total, &from->earlier_time.total, earlier->open_time.total);
	subtract_draws(&from->draws, earlier->draws);
	TABLE_EACH(from->untimed, untimed) {
		const struct untimed *old = TABLE_FIND(earlier->untimed, *untimed, reason);

		untimed->calls = less(untimed->calls, old ? old->calls : 0);
	}
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* The clock's rate is known better in each snapshot, so a bucket can move to its neighbour. */
static void subtract_bucket(struct detail *from, struct bucket earlier)
{
	while (earlier.calls && from->calls) {
		struct bucket *nearest = NULL;
		uint64_t taken;

		for (struct bucket *at = from->buckets; at < from->buckets + from->bucket_count;
		     at++)
			if (at->calls &&
			    (!nearest || distance(at->middle, earlier.middle) <
						 distance(nearest->middle, earlier.middle)))
				nearest = at;
		if (!nearest)
			return;
		taken = PMS_MIN(nearest->calls, earlier.calls);
		nearest->calls -= taken;
		from->calls -= taken;
		earlier.calls -= taken;
	}
}

/* Only the latencies can be subtracted. The maximum is known exactly only if it is a new one. */
static void subtract_detail(struct detail *from, const struct detail *earlier)
{
	size_t kept = 0;

	for (size_t i = 0; i < earlier->bucket_count; i++)
		subtract_bucket(from, earlier->buckets[i]);
	for (size_t i = 0; i < from->bucket_count; i++)
		if (from->buckets[i].calls)
			from->buckets[kept++] = from->buckets[i];
	from->bucket_count = kept;
	if (from->max <= earlier->max + earlier->max / 1000)
		from->max = kept ? PMS_MIN(from->max, from->buckets[kept - 1].middle) : 0;
	while (from->slow_count)
		free(from->slowest[--from->slow_count].values);
	from->batch_count = 0;
}

void figures_subtract(struct figures *from, const struct figures *earlier)
{
	if (earlier->rare)
		subtract_rare(figures_rare(from), earlier->rare);
	if (from->detail && earlier->detail)
		subtract_detail(from->detail, earlier->detail);
	for (size_t event = 0; event < PMS_MIN(from->sum_count, earlier->sum_count); event++) {
		for (size_t i = 0; i < PMS_COUNT(sum_fields); i++) {
			uint64_t *sum = sum_field(&from->sums[event], i);

			*sum = less(*sum, *sum_field(&earlier->sums[event], i));
		}
	}
	from->calls = PMS_MAX(less(from->calls, earlier->calls), calls_read(from));
}
