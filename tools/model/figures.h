/* The numbers of one row. docs/report.schema.json defines them. */
#pragma once

#include "model/detail.h"
#include "model/hash.h"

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

/* Nanoseconds, without the probes' cost. */
struct open_time {
	uint64_t self, total;
};

/*
 * The calls that sampling drew. A file has the time of the calls before sampling began, as
 * exact_self and exact_total. Here it is the rest of the timed calls' time, so that a row without
 * draws is all zeros.
 */
struct draws {
	uint64_t from, calls, self, total, norm, late_self, late_total, in_skipped;
	bool is_given; /* by a report, for some row of the sum */
};

extern const struct sum_field draw_fields[8];

static inline uint64_t *draw_field(struct draws *draws, size_t field)
{
	return (uint64_t *)((char *)draws + draw_fields[field].offset);
}

/* The calls that went untimed for one reason. */
struct untimed {
	UT_hash_handle hh;
	const char *reason;

	uint64_t calls;
};

/* What few rows have. */
struct rare_figures {
	struct open_time open_time;
	uint64_t open_for; /* in a snapshot: the age of the oldest open call */
	/* In the difference of two snapshots: the part of the sums of time that was spent before
	 * the first, by calls that were open then. */
	struct open_time earlier_time;
	struct draws draws;
	struct untimed *untimed;
};

struct figures {
	uint64_t calls, open;
	struct sums *sums; /* by the profile's events; see figures_sums() */
	size_t sum_count;
	struct detail *detail;	   /* or NULL */
	struct rare_figures *rare; /* or NULL; see rare_of() */
};

/* For reading. It is all zeros if the figures have none. */
static inline const struct rare_figures *rare_of(const struct figures *figures)
{
	static const struct rare_figures none;

	return figures->rare ? figures->rare : &none;
}

/* All zeros for an event that the row lacks, and for the event -1. */
static inline struct sums figures_sums(const struct figures *figures, int event)
{
	return (size_t)event < figures->sum_count ? figures->sums[event] : (struct sums){0};
}

/* These two return false if a sum would pass 64 bits. */
bool sums_add(struct sums *to, struct sums from);
bool figures_add_sums(struct figures *figures, size_t event, struct sums sums);
void draws_add(struct draws *to, struct draws from);
/* Turns exact times into late ones, or the reverse. `time` is without the probes' cost. */
void draws_complement(struct draws *draws, struct sums time);
/* `reason` must come from profile_text(). */
void figures_add_untimed(struct figures *figures, const char *reason, uint64_t calls);
void figures_add(struct figures *to, const struct figures *from);
void figures_add_open_time(struct figures *figures, struct open_time time);
/* These two are for writing, and allocate on first use. */
struct detail *figures_detail(struct figures *figures);
struct rare_figures *figures_rare(struct figures *figures);
void figures_free(struct figures *figures);

bool figures_have_latency(const struct figures *figures);
/* Whether there are calls or samples. */
bool figures_have_counts(const struct figures *figures);
/* Whether there is anything to show: calls, samples, or the time of a call that began earlier. */
bool figures_are_used(const struct figures *figures);
/* The calls that the event did not read and that are not open. */
uint64_t figures_unread(const struct figures *figures, int event);
/* Subtracts the probes' cost from each sum, stopping at zero, and never taking total below self.
 * The *_probe fields are unchanged. */
void sums_correct(struct sums *sums);
void figures_correct(struct figures *figures);

/* How far the probes can put total off, and the reading of a mean call with its callees. */
double sums_total_noise(struct sums sums);
double sums_call_noise(struct sums sums);
