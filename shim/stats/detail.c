#include "stats/detail.h"

#include <string.h>

#include "stats/rows.h"

static union pms_piece *piece_at(pms_ref ref)
{
	return pms_piece_at(&pms_arena, ref);
}

static uint64_t time_in(pms_ref slow_call)
{
	const union pms_piece *piece = piece_at(slow_call);

	return piece ? piece->call.values[0] : 0;
}

/* The place of the fastest of the kept calls. An empty one is faster than any. */
static pms_ref *fastest_of(struct pms_detail *detail)
{
	pms_ref *fastest = detail->slowest;

	for (unsigned i = 1; i < PMS_SLOW_CALLS; i++)
		if (time_in(detail->slowest[i]) < time_in(*fastest))
			fastest = &detail->slowest[i];
	return fastest;
}

static bool has_items(const struct pms_credit *credit)
{
	return credit->call->traits.flags & PMS_CALL_HAS_ITEMS;
}

bool pms_detail_lacks_pieces(const struct pms_credit *credit, const struct pms_row_shape *shape,
			     const struct pms_costs *costs)
{
	struct pms_detail *detail = pms_detail_of(shape, credit->call);
	unsigned bucket = pms_latency_bucket(pms_detail_cost(credit, costs, 0));

	return !*fastest_of(detail) || !detail->pieces[bucket / PMS_PIECE_WORDS] ||
	       (has_items(credit) &&
		!detail->pieces[pms_detail_batch_word(credit->items) / PMS_PIECE_WORDS]);
}

/* Fills the place with a new piece. NULL if it has one already, or without memory. */
static union pms_piece *add_piece(pms_ref *place)
{
	if (*place)
		return NULL;
	*place = pms_rows_take(sizeof(union pms_piece));
	if (!*place)
		pms_process_lose(
			PMS_LOSS_MEMORY,
			"memory: some calls are missing from the percentiles: there is no room for their histograms; raise 'ulimit -v', or hook fewer functions");
	return piece_at(*place);
}

static void add_to_new_pieces(struct pms_detail *detail, const struct pms_credit *credit,
			      uint64_t time)
{
	unsigned word = pms_latency_bucket(time);
	union pms_piece *piece = add_piece(&detail->pieces[word / PMS_PIECE_WORDS]);

	if (piece)
		piece->words[word % PMS_PIECE_WORDS]++;
	word = pms_detail_batch_word(credit->items);
	piece = has_items(credit) ? add_piece(&detail->pieces[word / PMS_PIECE_WORDS]) : NULL;
	if (piece)
		pms_batch_add((struct pms_batch *)&piece->words[word % PMS_PIECE_WORDS], credit,
			      time);
	if (time)
		add_piece(fastest_of(detail));
}

void pms_detail_keep(const struct pms_credit *credit, const struct pms_row_shape *shape,
		     const struct pms_costs *costs, unsigned hardware_lane, uint64_t ended_at,
		     bool may_allocate)
{
	struct pms_detail *detail = pms_detail_of(shape, credit->call);
	uint64_t time = pms_detail_cost(credit, costs, 0);
	unsigned missed = credit->call->traits.missed;
	union pms_piece *piece;

	if (may_allocate)
		add_to_new_pieces(detail, credit, time);
	piece = piece_at(*fastest_of(detail));
	if (!piece || time <= piece->call.values[0])
		return;
	memset(&piece->call, 0, sizeof(piece->call));
	piece->call.at = ended_at;
	piece->call.items = credit->items;
	if (!(missed & 1U << PMS_HARDWARE))
		piece->call.lanes[PMS_HARDWARE] = hardware_lane;
	if (shape->software_count && !(missed & 1U << PMS_SOFTWARE))
		piece->call.lanes[PMS_SOFTWARE] = PMS_LANE_SOFTWARE;
	for (unsigned i = 0; i < shape->software_column + shape->software_count; i++)
		piece->call.values[i] = pms_detail_cost(credit, costs, i);
	detail->floor = time_in(*fastest_of(detail));
}

static void fold_piece(pms_ref *to, pms_ref from)
{
	union pms_piece *sum = piece_at(*to), *piece = piece_at(from);

	if (!sum) {
		*to = from;
		return;
	}
	for (unsigned i = 0; piece && i < PMS_PIECE_WORDS; i++) {
		sum->words[i] += piece->words[i];
		sum->baseline[i] += piece->baseline[i];
	}
	pms_rows_free_piece(from);
}

void pms_detail_fold(struct pms_detail *to, const struct pms_detail *from)
{
	for (unsigned i = 0; i < PMS_HISTOGRAM_PIECES; i++)
		fold_piece(&to->pieces[i], from->pieces[i]);
	for (unsigned i = 0; i < PMS_SLOW_CALLS; i++) {
		pms_ref *fastest = fastest_of(to), dropped = from->slowest[i];

		if (time_in(dropped) > time_in(*fastest)) {
			dropped = *fastest;
			*fastest = from->slowest[i];
		}
		pms_rows_free_piece(dropped);
	}
}
