#include "model/detail.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tool.h"

#define KEPT_BITS 7

const struct percentile percentiles[] = {{"p50", 500}, {"p99", 990}, {"p99.9", 999}, {"max", 1000}};

/* Rounds to the middle of a bucket of a common log-linear scale. Each process has its own buckets,
 * in its clock's ticks, so they cannot be added as they are. */
static uint64_t middle_of(uint64_t value)
{
	int dropped = 64 - __builtin_clzl(value | 1) - KEPT_BITS;

	return dropped > 0 ? value >> dropped << dropped | 1UL << (dropped - 1) : value;
}

void detail_add_calls(struct detail *detail, uint64_t nanoseconds, uint64_t calls)
{
	uint64_t middle = middle_of(nanoseconds);
	size_t at = 0;

	if (!calls)
		return;
	for (size_t end = detail->bucket_count; at < end;) {
		size_t half = (at + end) / 2;

		if (detail->buckets[half].middle < middle)
			at = half + 1;
		else
			end = half;
	}
	if (at == detail->bucket_count || detail->buckets[at].middle != middle) {
		LENGTHEN(detail->buckets, detail->bucket_count, detail->bucket_count + 1);
		memmove(&detail->buckets[at + 1], &detail->buckets[at],
			(detail->bucket_count - 1 - at) * sizeof(*detail->buckets));
		detail->buckets[at] = (struct bucket){middle, 0};
	}
	add_count(&detail->buckets[at].calls, calls);
	add_count(&detail->calls, calls);
}

static bool is_slower(const struct slow_call *a, const struct slow_call *b)
{
	return a->time != b->time ? a->time > b->time : a->at_ns < b->at_ns;
}

void detail_add_slow_call(struct detail *detail, const struct slow_call *call)
{
	size_t at = detail->slow_count, size = call->value_count * sizeof(*call->values);

	if (at < SLOW_CALLS)
		LENGTHEN(detail->slowest, detail->slow_count, at + 1);
	else if (is_slower(call, &detail->slowest[--at]))
		free(detail->slowest[at].values);
	else
		return;
	for (; at && is_slower(call, &detail->slowest[at - 1]); at--)
		detail->slowest[at] = detail->slowest[at - 1];
	detail->slowest[at] = *call;
	detail->slowest[at].values = memcpy(checked(malloc(size + 1)), call->values, size);
}

void detail_add_batch(struct detail *detail, size_t power, const struct batch *batch)
{
	LENGTHEN(detail->batches, detail->batch_count, power + 1);
	add_count(&detail->batches[power].calls, batch->calls);
	add_count(&detail->batches[power].items, batch->items);
	add_count(&detail->batches[power].time, batch->time);
}

void detail_add(struct detail *to, const struct detail *from)
{
	to->max = PMS_MAX(to->max, from->max);
	for (size_t i = 0; i < from->bucket_count; i++)
		detail_add_calls(to, from->buckets[i].middle, from->buckets[i].calls);
	for (size_t i = 0; i < from->slow_count; i++)
		detail_add_slow_call(to, &from->slowest[i]);
	for (size_t i = 0; i < from->batch_count; i++)
		detail_add_batch(to, i, &from->batches[i]);
}

void detail_free(struct detail *detail)
{
	if (!detail)
		return;
	for (size_t i = 0; i < detail->slow_count; i++)
		free(detail->slowest[i].values);
	free(detail->slowest);
	free(detail->buckets);
	free(detail->batches);
	free(detail);
}

uint64_t detail_percentile(const struct detail *detail, unsigned thousandths)
{
	uint64_t wanted = ((unsigned __int128)detail->calls * thousandths + 999) / 1000, seen = 0;

	for (size_t i = 0; i < detail->bucket_count && wanted < detail->calls; i++) {
		add_count(&seen, detail->buckets[i].calls);
		if (seen >= wanted)
			return PMS_MIN(detail->buckets[i].middle, detail->max);
	}
	return detail->max;
}

uint64_t slow_call_value(const struct slow_call *call, size_t event)
{
	return event < call->value_count ? call->values[event] : NOT_READ;
}

const struct percentile *percentile_named(const char *name)
{
	for (size_t i = 0; i < PMS_COUNT(percentiles); i++)
		if (strcasecmp(name, percentiles[i].name) == 0)
			return &percentiles[i];
	return NULL;
}
