#include "segment/figures.h"

#include <string.h>

#include "rt/sys.h"

/*
 * Limits on waiting for a row's update to end. It never does if the writer was killed in the
 * middle.
 */
#define QUICK_TRIES 2000
#define SLOW_TRY_US 1000
/* One part in this many of PMS_COST_OUTER is counted as uncertainty, in a row's noise. */
#define OUTER_DOUBT 8

static bool has_valid_sizes(const struct pms_row *head)
{
	return head->word_count &&
	       (size_t)(pms_row_name(head) - (const char *)head) <= pms_row_size(head);
}

struct pms_row *pms_figures_row(const struct pms_arena *arena, pms_ref ref)
{
	struct pms_row *row = pms_arena_at(arena, ref, sizeof(*row));

	return row && has_valid_sizes(row) ? pms_arena_at(arena, ref, pms_row_size(row)) : NULL;
}

static void copy_detail(struct pms_row_copy *copy, const struct pms_arena *arena,
			const struct pms_detail *detail)
{
	memset(copy->piece_words, 0, sizeof(copy->piece_words));
	memset(copy->slowest, 0, sizeof(copy->slowest));
	for (size_t i = 0; i < PMS_HISTOGRAM_PIECES; i++) {
		copy->pieces[i] = pms_piece_at(arena, pms_acquire(&detail->pieces[i]));
		for (size_t word = 0; copy->pieces[i] && word < PMS_PIECE_WORDS; word++)
			copy->piece_words[i][word] = pms_load(&copy->pieces[i]->words[word]) -
						     copy->pieces[i]->baseline[word];
	}
	for (size_t i = 0; i < PMS_SLOW_CALLS; i++) {
		const union pms_piece *piece =
			pms_piece_at(arena, pms_acquire(&detail->slowest[i]));

		if (piece)
			memcpy(&copy->slowest[i], &piece->call, sizeof(piece->call));
	}
}

static void reset_detail(const struct pms_row_copy *copy, const struct pms_arena *arena,
			 struct pms_detail *detail)
{
	for (size_t i = 0; i < PMS_HISTOGRAM_PIECES; i++)
		for (size_t word = 0; copy->pieces[i] && word < PMS_PIECE_WORDS; word++)
			copy->pieces[i]->baseline[word] += copy->piece_words[i][word];
	for (size_t i = 0; i < PMS_SLOW_CALLS; i++) {
		union pms_piece *piece = pms_piece_at(arena, pms_acquire(&detail->slowest[i]));

		if (piece)
			memset(&piece->call, 0, sizeof(piece->call));
	}
	detail->floor = 0;
}

/*
 * Returns false if the row was updated during the copy. `calls` is read last, so that it is never
 * less than the number of measured calls.
 */
static bool try_copy(struct pms_row_copy *copy, const struct pms_arena *arena,
		     const struct pms_row *row, const struct pms_detail *detail)
{
	uint32_t sequence = pms_acquire(&row->sequence);

	for (size_t i = 1; i < copy->head.word_count; i++)
		pms_row_words(&copy->head)[i] = pms_load(&pms_row_words(row)[i]);
	if (copy->head.flags & PMS_ROW_DETAIL)
		copy_detail(copy, arena, detail);
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	copy->head.calls = pms_acquire(&row->calls);
	copy->head.nesting.open = pms_acquire(&row->nesting.open);
	return sequence % 2 == 0 && pms_load(&row->sequence) == sequence;
}

/*
 * At a reset, calls that are still open are left for the next report, so that no report has more
 * measured calls than calls. An entry increments `open` before `calls`, so this may hold back one
 * too many.
 */
static void hold_back_open_calls(struct pms_row_copy *copy)
{
	struct pms_row *head = &copy->head;
	uint64_t open = head->nesting.open, ended = 0;

	for (unsigned idle = 0; idle <= !!(head->flags & PMS_ROW_IDLE); idle++)
		if (1U + idle * copy->setup->words < head->word_count)
			ended += pms_row_lane(head, 1 + idle * copy->setup->words)->measured;
	head->calls =
		PMS_MAX(head->calls - PMS_MIN(open, head->calls), PMS_MIN(ended, head->calls));
	head->nesting.open = 0;
}

static void find_unfinished_and_draws(struct pms_row_copy *copy)
{
	const struct pms_row *head = &copy->head;
	size_t words = copy->setup->words;
	bool has_idle_lanes = head->flags & PMS_ROW_IDLE;

	copy->unfinished = NULL;
	copy->draws = NULL;
	copy->open = (struct pms_cell){0};
	if (words >= head->word_count || pms_row_words_for(head->flags, words) != head->word_count)
		return;
	copy->unfinished = pms_row_unfinished(head, words, has_idle_lanes);
	copy->open = copy->unfinished->open;
	copy->unfinished->open = (struct pms_cell){0};
	if (head->flags & PMS_ROW_DRAWS)
		copy->draws = pms_row_draws(head, words, has_idle_lanes);
}

bool pms_figures_copy(struct pms_row_copy *copy, const struct pms_arena *arena, pms_ref ref,
		      bool resets)
{
	struct pms_row *row = pms_arena_at(arena, ref, sizeof(*row)), *head = &copy->head;
	struct pms_detail *detail;
	uint64_t *baseline;

	if (!row)
		return false;
	*head = *row;
	copy->row = pms_arena_at(arena, ref, pms_row_size(head));
	copy->setup = pms_arena_at(arena, head->setup, sizeof(*copy->setup));
	if (!copy->row || !copy->setup || !has_valid_sizes(head) ||
	    head->word_count > PMS_COUNT(copy->words))
		return false;
	baseline = pms_row_words(row) + head->word_count;
	detail = (struct pms_detail *)(baseline + head->word_count);
	for (int tries = 0;
	     !try_copy(copy, arena, row, detail) && (tries < QUICK_TRIES || copy->patience);
	     tries++) {
		if (tries >= QUICK_TRIES) {
			copy->patience--;
			pms_sys_sleep_us(SLOW_TRY_US);
		}
	}
	find_unfinished_and_draws(copy);
	for (size_t i = 0; i < head->word_count; i++)
		pms_row_words(head)[i] -= baseline[i];
	if (resets)
		hold_back_open_calls(copy);
	for (size_t i = 0; resets && i < head->word_count; i++)
		baseline[i] += pms_row_words(head)[i];
	if (resets && head->flags & PMS_ROW_DETAIL)
		reset_detail(copy, arena, detail);
	return true;
}

int64_t pms_figures_cost(const struct pms_arena *arena, const struct pms_setup_record *setup,
			 unsigned lane, enum pms_cost cost, unsigned column)
{
	const struct pms_costs *costs;
	uint64_t sum = 0;
	int64_t known = 0;

	if (column >= PMS_COLUMNS_MAX)
		return 0;
	for (unsigned i = PMS_LANE_HARDWARE; i < PMS_MIN(setup->lane_count, PMS_LANES_MAX); i++) {
		if ((lane < PMS_LANE_HARDWARE || lane == i) &&
		    (costs = pms_arena_at(arena, pms_acquire(&setup->costs[i]), sizeof(*costs)))) {
			sum += costs->of[cost][column];
			known++;
		}
	}
	if (known || lane >= PMS_LANE_HARDWARE)
		return known ? (int64_t)sum / known : 0;
	costs = pms_arena_at(arena, pms_acquire(&setup->costs[PMS_LANE_TIME]), sizeof(*costs));
	return costs ? costs->of[cost][column] : 0;
}

/* The probe subtracts estimates of its overhead, which can make a small sum negative. */
static uint64_t not_below_zero(uint64_t sum)
{
	return (int64_t)sum < 0 ? 0 : sum;
}

static uint64_t times(uint64_t count, uint64_t cost)
{
	return ((unsigned __int128)not_below_zero(count) * not_below_zero(cost) +
		(1 << PMS_COST_FRACTION) / 2) >>
	       PMS_COST_FRACTION;
}

struct prices {
	uint64_t own, inner, outer, noise;
};

static struct prices prices_of(const struct pms_arena *arena, const struct pms_setup_record *setup,
			       const struct pms_hook_record *hook, unsigned lane, unsigned column)
{
	uint64_t of[PMS_COST_NOISE + 1];

	for (unsigned cost = 0; cost < PMS_COUNT(of); cost++)
		of[cost] = pms_figures_cost(arena, setup, lane, cost, column);
	/*
	 * The stubs of the callees are unknown here. Each is assumed to add one jump, as most do.
	 */
	return (struct prices){hook ? of[PMS_COST_INNER] + hook->extra_plain * of[PMS_COST_PLAIN] +
					       hook->extra_jumps * of[PMS_COST_JUMP]
				    : 0,
			       of[PMS_COST_INNER] + of[PMS_COST_JUMP], of[PMS_COST_OUTER],
			       of[PMS_COST_NOISE]};
}

static uint64_t probes_in_total(const struct pms_lane_sums *lane, struct prices prices)
{
	return times(lane->measured - lane->nested, prices.own) +
	       times(lane->descendants, prices.inner + prices.outer);
}

static void add_busy(struct pms_figures *figures, const struct pms_lane_sums *lane, unsigned cell,
		     struct prices prices)
{
	figures->sums.measured += lane->measured;
	figures->sums.outer += not_below_zero(lane->measured - lane->nested);
	figures->sums.items += lane->items;
	figures->sums.total += not_below_zero(lane->cells[cell].total);
	figures->sums.self += not_below_zero(lane->cells[cell].self);
	figures->covered += not_below_zero(lane->covered);
	figures->total_probe += probes_in_total(lane, prices);
	figures->self_probe +=
		times(lane->measured, prices.own) + times(lane->children, prices.outer);
	if (prices.noise)
		figures->noise += times(lane->measured, prices.noise) +
				  times(lane->children, prices.noise + prices.outer / OUTER_DOUBT);
}

static const struct pms_lane_sums *sums_at(const struct pms_row_copy *copy, size_t at,
					   unsigned count)
{
	return at + PMS_LANE_WORDS(count) <= copy->head.word_count
		       ? (const struct pms_lane_sums *)(pms_row_words(&copy->head) + at)
		       : NULL;
}

bool pms_figures_of(struct pms_figures *figures, const struct pms_arena *arena,
		    const struct pms_row_copy *copy, const struct pms_hook_record *hook,
		    unsigned event)
{
	const struct pms_setup_record *setup = copy->setup;
	bool found = false;

	*figures = (struct pms_figures){0};
	for (unsigned i = 0; i < PMS_MIN(setup->lane_count, PMS_LANES_MAX); i++) {
		struct pms_lane lane = setup->lanes[i];
		const uint8_t *place =
			memchr(lane.events, (int)event, PMS_MIN(lane.count, PMS_COUNTERS_MAX));
		const struct pms_lane_sums *sums = sums_at(copy, lane.at, lane.count);
		unsigned cell = place ? place - lane.events : 0;
		struct prices prices;

		/*
		 * Event 0 is time. In any other lane, 0 marks an event for which the header had no
		 * room.
		 */
		if (!place || !sums || (event == 0) != (i == PMS_LANE_TIME))
			continue;
		found = true;
		prices = prices_of(arena, setup, hook, i, lane.column + cell);
		add_busy(figures, sums, cell, prices);
		sums = sums_at(copy, lane.at + setup->words, lane.count);
		if (sums && copy->head.flags & PMS_ROW_IDLE) {
			figures->sums.idle += sums->measured;
			figures->sums.idle_total += not_below_zero(sums->cells[cell].total);
			figures->idle_probe += probes_in_total(sums, prices);
		}
	}
	return found;
}
