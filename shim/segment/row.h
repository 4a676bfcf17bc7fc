/*
 * A row holds one thread's measurements of one function, key and call path. It begins with a
 * struct pms_row, which is followed by:
 *
 *   sums       64-bit words: `calls`, a struct pms_lane_sums for each lane, the same again for
 *              idle calls (with PMS_ROW_IDLE), a struct pms_unfinished, and a struct pms_draws
 *              (with PMS_ROW_DRAWS)
 *   baseline   a copy of the sums as they were at the last reset
 *   detail     a struct pms_detail, which leads to the histograms (with PMS_ROW_DETAIL)
 *   parts      the values that make up the key, and then the texts of name= and label=,
 *              each with a NUL
 */
#pragma once

#include "arch/arch.h"
#include "segment/arena.h"

#define PMS_KEY_NAME_MAX 256 /* bytes, with the terminator */
#define PMS_FRAMES_MAX 32    /* unhooked, between two hooked calls */

enum {
	PMS_ROW_OVERFLOW = 1, /* collects the calls whose keys exceed the limit */
	/* This and the next collect calls whose expression met a null or wild pointer. */
	PMS_ROW_NULL = 2,
	PMS_ROW_WILD = 4,
	PMS_ROW_THREAD = 8, /* holds the thread totals, and belongs to no function */
	PMS_ROW_KINDS = 15,
	PMS_ROW_IDLE = 16, /* has lanes for idle calls */
	PMS_ROW_DETAIL = 32,
	PMS_ROW_DRAWS = 64,
};

/* A call that begins while `any` is not 0 is nested, and so adds nothing to the row's `total`. */
union pms_row_nesting {
	struct {
		uint16_t open;	       /* the row's calls that are now running */
		uint16_t repeats_path; /* 1 if its call path already holds its function and key */
	};
	uint32_t any;
};

struct pms_row {
	pms_ref next, self, setup;
	pms_ref folded_into; /* the row that it is being added to, after its thread has exited */
	/* These three, with the kind in `flags`, identify the row within its thread. */
	pms_ref hook, parent;
	uint64_t key;
	uint8_t flags, part_count;
	uint16_t word_count;
	uint16_t lines;	   /* its size in cache lines */
	uint32_t sequence; /* odd while a call is being added */
	union pms_row_nesting nesting;
	uint64_t entered; /* the clock when its latest measured call began */
	uint64_t calls;	  /* the first word of the sums */
};

/*
 * The sums for one lane. In the row of a thread's totals, `self` is the part outside all measured
 * calls, and `measured` is 0 if that is not known.
 */
struct pms_lane_sums {
	uint64_t measured;
	uint64_t nested; /* measured calls that ran inside another of this row */
	uint64_t items;
	uint64_t children; /* measured calls directly inside the measured ones */
	/* Measured calls at any depth inside the calls that were not nested. */
	uint64_t descendants;
	uint64_t covered; /* the self time of the measured calls */
	struct pms_cell {
		uint64_t self, total;
	} cells[];
};

#define PMS_LANE_WORDS(events) (sizeof(struct pms_lane_sums) / 8 + 2 * (size_t)(events))

/* Why a call that was to be measured was only counted. docs/accuracy.md explains each. */
enum pms_untimed {
	PMS_UNTIMED_STACK_SWITCH,
	PMS_UNTIMED_UNSEEN_JUMP,
	PMS_UNTIMED_DEPTH,
	PMS_UNTIMED_CALL_SITES,
	PMS_UNTIMED_IN_HANDLER,
	PMS_UNTIMED_EVENTS_CHANGED,
	PMS_UNTIMED_NO_RESULT,
	PMS_UNTIMED_REASONS
};

/* The calls that are in no lane. */
struct pms_unfinished {
	uint64_t untimed[PMS_UNTIMED_REASONS];
	/*
	 * The time of the open calls, without the probes', when the thread last published its
	 * totals. It is not a sum, so a reset leaves it alone.
	 */
	struct pms_cell open;
};

/* What sampling needs for its estimates. Times are in ticks, without the probes'. */
struct pms_draws {
	/* The calls that were drawn, each with the same chance. */
	uint64_t calls;
	struct pms_cell time;
	/* The sum of the squares of their self times is high * 2^32 + low. */
	uint64_t squares_low, squares_high;
	/* Under auto: all the calls, drawn or not, that were timed after their hook was dropped. */
	uint64_t late_calls;
	struct pms_cell late_time;
	/* Under auto: an estimate of the row's self time that was spent in dropped callees. */
	uint64_t in_skipped;
	/*
	 * Under auto: the cost of one probe for each drawn call. Calls that took less than that in
	 * all are too short to make an estimate from.
	 */
	uint64_t resolution;
};

static inline bool pms_draws_are_too_short(const struct pms_draws *draws)
{
	return draws->resolution && (int64_t)draws->time.self < (int64_t)draws->resolution;
}

/* A bucket spans a sixteenth of a power of two. The last holds all from 2^44 ticks on. */
#define PMS_LATENCY_BUCKETS (16 * 41)
#define PMS_BATCH_BUCKETS 32
#define PMS_SLOW_CALLS 4

struct pms_histograms {
	uint64_t latencies[PMS_LATENCY_BUCKETS];
	struct pms_batch {
		uint64_t calls, items, time, padding;
	} batches[PMS_BATCH_BUCKETS];
};

struct pms_slow_call {
	uint64_t at, items;
	uint8_t lanes[2]; /* the hardware and software lanes that measured it, or 0 */
	uint64_t values[PMS_COLUMNS_MAX];
};

#define PMS_PIECE_WORDS 16
#define PMS_HISTOGRAM_PIECES (sizeof(struct pms_histograms) / 8 / PMS_PIECE_WORDS)

/*
 * Most of a row's buckets stay empty. So its histograms are cut into pieces, and each piece is
 * allocated when a call first falls into it. Each of the slowest calls takes a piece too.
 */
union pms_piece {
	struct {
		uint64_t words[PMS_PIECE_WORDS], baseline[PMS_PIECE_WORDS];
	};
	struct pms_slow_call call;
	pms_ref next_free;
};

_Static_assert(sizeof(union pms_piece) % PMS_CACHE_LINE == 0, "pieces lie among rows");

struct pms_detail {
	uint64_t floor;		  /* the time that a call must exceed to be among the slowest */
	struct pms_batch discard; /* takes what is added to a piece that is missing */
	pms_ref pieces[PMS_HISTOGRAM_PIECES], slowest[PMS_SLOW_CALLS]; /* 0 where missing */
};

/* Values of pms_part.kind for call paths, in addition to those of enum pms_key_kind. */
enum {
	PMS_PART_FRAME = 16,
	PMS_PART_MORE_FRAMES, /* stands for those beyond PMS_FRAMES_MAX */
	PMS_PART_CUT,	      /* frames may be missing here */
	PMS_PART_SIGNAL,
	PMS_PART_VDSO,
};

struct pms_part {
	uint64_t value;
	pms_ref text; /* the symbol at an address, once it has been looked up */
	uint8_t kind;
	bool unloaded;
	bool is_cut; /* its text is only the start of the string */
};

PMS_INLINE uint64_t *pms_row_words(const void *row)
{
	return (uint64_t *)((uintptr_t)row + offsetof(struct pms_row, calls));
}

/*
 * These bracket an update, as in a seqlock. A reader whose copy overlaps one copies the row again.
 */
PMS_INLINE void pms_row_begin_update(struct pms_row *row)
{
	row->sequence++;
	__atomic_thread_fence(__ATOMIC_RELEASE);
}

PMS_INLINE void pms_row_end_update(struct pms_row *row)
{
	__atomic_thread_fence(__ATOMIC_RELEASE);
	row->sequence++;
}

PMS_INLINE struct pms_lane_sums *pms_row_lane(const struct pms_row *row, size_t at)
{
	return (struct pms_lane_sums *)(pms_row_words(row) + at);
}

/* `lane_words` is the size of the setup's lanes. */
PMS_INLINE struct pms_unfinished *pms_row_unfinished(const struct pms_row *row, size_t lane_words,
						     bool has_idle_lanes)
{
	return (struct pms_unfinished *)(pms_row_words(row) + 1 + (lane_words << has_idle_lanes));
}

PMS_INLINE struct pms_draws *pms_row_draws(const struct pms_row *row, size_t lane_words,
					   bool has_idle_lanes)
{
	return (struct pms_draws *)(pms_row_unfinished(row, lane_words, has_idle_lanes) + 1);
}

PMS_INLINE uint64_t *pms_row_baseline(const struct pms_row *row)
{
	return pms_row_words(row) + row->word_count;
}

PMS_INLINE struct pms_detail *pms_row_detail(const struct pms_row *row)
{
	return (struct pms_detail *)(pms_row_baseline(row) + row->word_count);
}

PMS_INLINE struct pms_part *pms_row_parts(const struct pms_row *row)
{
	return (struct pms_part *)(pms_row_detail(row) + !!(row->flags & PMS_ROW_DETAIL));
}

PMS_INLINE char *pms_row_name(const struct pms_row *row)
{
	return (char *)(pms_row_parts(row) + row->part_count);
}

PMS_INLINE size_t pms_row_size(const struct pms_row *row)
{
	return (size_t)row->lines * PMS_CACHE_LINE;
}

PMS_INLINE unsigned pms_row_words_for(unsigned flags, unsigned lane_words)
{
	return 1 + lane_words * (flags & PMS_ROW_IDLE ? 2 : 1) + sizeof(struct pms_unfinished) / 8 +
	       (flags & PMS_ROW_DRAWS ? sizeof(struct pms_draws) / 8 : 0);
}

PMS_INLINE unsigned pms_latency_bucket(uint64_t ticks)
{
	unsigned shift = 59 - __builtin_clzll(ticks | 16);

	return PMS_MIN(16 * shift + (ticks >> shift), PMS_LATENCY_BUCKETS - 1);
}

PMS_INLINE uint64_t pms_latency_middle(unsigned bucket)
{
	unsigned shift = bucket < 32 ? 0 : bucket / 16 - 1;

	return ((uint64_t)(bucket - 16 * shift) << shift) + (1ULL << shift) / 2;
}

/* NULL for a piece that is missing, or outside the arena. */
static inline union pms_piece *pms_piece_at(const struct pms_arena *arena, pms_ref ref)
{
	return pms_arena_at(arena, ref, sizeof(union pms_piece));
}
