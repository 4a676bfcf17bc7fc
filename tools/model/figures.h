/* The numbers of one row. docs/report.schema.json defines them. */
#pragma once

#include "model/detail.h"

struct sums {
	uint64_t measured, outer, items, total, self, idle, idle_total;
	uint64_t total_probe, self_probe, idle_probe, noise, covered;
};

/* The fields of `struct sums`, for reading and writing. The first SUM_FIELDS_REQUIRED must be in a
 * file. */
#define SUM_FIELDS_REQUIRED 7
extern const struct sum_field {
	const char *name;
	size_t offset;
} sum_fields[sizeof(struct sums) / sizeof(uint64_t)];

static inline uint64_t *sum_field(struct sums *sums, size_t field)
{
	return (uint64_t *)((char *)sums + sum_fields[field].offset);
}

struct figures {
	uint64_t calls, open;
	struct sums *sums; /* by the profile's events; see figures_sums() */
	size_t sum_count;
	struct detail *detail; /* or NULL */
};

/* False if a sum would pass 64 bits. */
bool figures_add_sums(struct figures *figures, size_t event, struct sums sums);
void figures_add(struct figures *to, const struct figures *from);
struct detail *figures_detail(struct figures *figures);
void figures_free(struct figures *figures);

/* All zeros for an event that the row lacks, and for the event -1. */
struct sums figures_sums(const struct figures *figures, int event);
bool figures_have_latency(const struct figures *figures);
/* Subtracts the probes' cost from each sum, stopping at zero. The *_probe fields are unchanged. */
void figures_correct(struct figures *figures);
