#include "model/tail.h"

#include <math.h>

#include "tool.h"

/* Over all its keys, and its idle calls too. All zeros for NULL. */
static struct sums time_of(const struct function *function)
{
	struct sums sums = function ? function->time : (struct sums){0};

	sums_correct(&sums);
	return (struct sums){.outer = sums.outer + sums.idle,
			     .self = sums.self + sums.idle_total,
			     .total = sums.total + sums.idle_total};
}

double tail_extra(const struct tail_part *part)
{
	return part->slow - (isnan(part->typical) ? 0 : part->typical);
}

static int most_extra_first(const struct tail_part *a, const struct tail_part *b)
{
	return ASCENDING(tail_extra(b), tail_extra(a));
}

struct tail tail_make(const struct profile *profile, const struct function *function)
{
	int time = profile_find_event(profile, "time");
	struct sums all = time_of(function);
	struct tail tail = {.function = function};
	double in_others = (double)all.total;

	TABLE_EACH(profile->traces, trace) {
		if (trace->calls->function != function)
			continue;
		tail.slow_calls++;
		in_others -= (double)trace->time;
		for (size_t i = 0; i < trace->call_count; i++) {
			struct tail_part model = {.function = trace->calls[i].function};

			TABLE_GET(tail.parts, model, function)->slow +=
				(double)trace->calls[i].costs[time].self;
		}
	}
	tail.other_calls = all.outer - PMS_MIN(all.outer, tail.slow_calls);
	TABLE_EACH(tail.parts, part) {
		double untraced = (double)time_of(part->function).self - part->slow;

		part->typical =
			tail.other_calls && part->function
				? fmax(fmin(untraced, in_others), 0) / (double)tail.other_calls
				: NAN;
		part->slow /= (double)tail.slow_calls;
	}
	HASH_SORT(tail.parts, most_extra_first);
	return tail;
}

void tail_free(struct tail *tail)
{
	FREE_TABLE(tail->parts, (void)0);
}
