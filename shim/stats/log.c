#include "stats/log.h"

#include <string.h>

/* A run of short calls has a sum for each of this many hooks, and one for the rest. */
#define SUMS_IN_RUN 16
#define NEGLIGIBLE_PART 500
#define LENGTH_CLASSES (PMS_LATENCY_BUCKETS / 4)

bool pms_log_begin(struct pms_log *log, struct pms_pool *pool, unsigned columns)
{
	size_t size;

	log->first = log->next = log->end = NULL;
	log->columns = columns;
	log->entry_size = sizeof(struct pms_log_entry) + columns * sizeof(struct pms_cell);
	size = PMS_LOG_ENTRIES * log->entry_size;
	if (!columns)
		return true;
	if (size > log->memory_size) {
		log->memory = pms_pool_take(pool, size);
		log->memory_size = log->memory ? size : 0;
	}
	if (!log->memory)
		return false;
	log->first = log->next = log->memory;
	log->end = log->first + size;
	return true;
}

static uint64_t less_probes(uint64_t amount, int64_t probes)
{
	return PMS_MAX((int64_t)amount - (probes >> PMS_COST_FRACTION), 0);
}

struct pms_cell pms_log_cost(const struct pms_log *log, const struct pms_log_entry *entry,
			     unsigned column)
{
	const struct pms_costs *costs = log->costs[entry->tag.lane];
	struct pms_cell cell = entry->cells[column];
	int64_t inner = 0, outer = 0;

	if (entry->tag.is_sum)
		return cell;
	if (costs) {
		inner = costs->of[PMS_COST_INNER][column] + costs->of[PMS_COST_JUMP][column];
		outer = costs->of[PMS_COST_OUTER][column];
	}
	cell.total = less_probes(cell.total, inner + (int64_t)entry->descendants * (inner + outer));
	cell.self = less_probes(cell.self, inner + (int64_t)entry->children * outer);
	cell.self = PMS_MIN(cell.self, cell.total);
	return cell;
}

static int class_of(uint64_t ticks)
{
	return (int)pms_latency_bucket(PMS_MAX((int64_t)ticks, 0)) / 4;
}

static int length_class(const struct pms_log_entry *entry)
{
	return entry->tag.is_sum ? -1 : class_of(entry->cells[0].total);
}

/*
 * The least class that is not negligible, and such that at most `most` calls are of it or longer.
 */
static int choose_long_class(const struct pms_log *log, size_t from, size_t to, size_t most)
{
	const struct pms_log_entry *last = pms_log_at(log, to - 1);
	uint64_t span = last->start + last->cells[0].total - pms_log_at(log, from)->start;
	int least = class_of((int64_t)span / NEGLIGIBLE_PART), chosen = LENGTH_CLASSES;
	uint16_t counts[1 + LENGTH_CLASSES] = {0};

	for (size_t i = from; i < to; i++)
		counts[1 + length_class(pms_log_at(log, i))]++;
	for (; chosen > least && counts[chosen] <= most; chosen--)
		most -= counts[chosen];
	return chosen;
}

/* A sum has only self costs, since the callees of its calls are in sums too. */
static void turn_into_sum(const struct pms_log *log, struct pms_log_entry *entry)
{
	if (entry->tag.is_sum)
		return;
	for (unsigned i = 0; i < log->columns; i++)
		entry->cells[i].total = entry->cells[i].self = pms_log_cost(log, entry, i).self;
	entry->hook = entry->row->hook;
	entry->count = 1;
	entry->tag.is_sum = true;
}

static void add_to_sum(const struct pms_log *log, struct pms_log_entry *sum,
		       const struct pms_log_entry *part)
{
	sum->count += part->count;
	sum->start = PMS_MIN(sum->start, part->start);
	sum->tag.missed |= part->tag.missed | (sum->tag.lane != part->tag.lane) << PMS_HARDWARE;
	if (sum->hook != part->hook)
		sum->hook = 0;
	for (unsigned i = 0; i < log->columns; i++)
		sum->cells[i].total = sum->cells[i].self += part->cells[i].self;
}

/*
 * Goes from the last entry to the first, so it meets a call before its callees. A run is a series
 * of short calls of one caller, with all their callees. Returns how many entries are left.
 */
static size_t sum_short_calls(struct pms_log *log, size_t from, size_t to, int long_class)
{
	size_t out = to, run_end = to;
	uint32_t run_place = UINT32_MAX;

	for (size_t i = to; i-- > from;) {
		struct pms_log_entry *entry = pms_log_at(log, i);
		size_t sum = out;

		if (length_class(entry) >= long_class) {
			run_place = UINT32_MAX;
		} else {
			if (entry->tag.place < run_place) {
				run_place = entry->tag.place;
				run_end = out;
			}
			turn_into_sum(log, entry);
			entry->tag.place = run_place;
			while (sum < run_end && pms_log_at(log, sum)->hook != entry->hook)
				sum++;
			if (sum < run_end || run_end - out > SUMS_IN_RUN) {
				add_to_sum(log, pms_log_at(log, sum < run_end ? sum : out), entry);
				continue;
			}
		}
		memmove(pms_log_at(log, --out), entry, log->entry_size);
	}
	memmove(pms_log_at(log, from), pms_log_at(log, out),
		log->next - (char *)pms_log_at(log, out));
	log->next -= (out - from) * log->entry_size;
	return to - out;
}

void pms_log_shorten(struct pms_log *log, size_t from, size_t to, size_t most)
{
	size_t count = to - from, excess;
	size_t kept = most;

	do {
		kept /= 2;
		count = sum_short_calls(log, from, from + count,
					choose_long_class(log, from, from + count, kept));
	} while (count > most && kept);
	/* Only the callees of a very deep stack of open calls are still too many. */
	excess = count - PMS_MIN(count, most);
	memmove(pms_log_at(log, from), pms_log_at(log, from + excess),
		log->next - (char *)pms_log_at(log, from + excess));
	log->next -= excess * log->entry_size;
}

/*
 * The callees of the inner open calls are spared, if they take up less than half. So a request
 * keeps all its calls beneath a loop that never returns.
 */
void pms_log_make_room(struct pms_log *log)
{
	size_t length = pms_log_length(log), spared_from = length;
	uint32_t least_place = UINT32_MAX;

	for (size_t i = length; i > length / 2; i--) {
		uint32_t place = pms_log_at(log, i - 1)->tag.place;

		if (place < least_place) {
			least_place = place;
			spared_from = i;
		}
	}
	pms_log_shorten(log, 0, spared_from, PMS_LOG_ENTRIES / 8);
}

void pms_log_drop_top(struct pms_log *log, const struct pms_calls *calls)
{
	uintptr_t place = (uintptr_t)calls->top - (uintptr_t)calls->bottom;

	if (place == calls->call_size)
		pms_log_clear(log);
	for (size_t i = pms_log_length(log); i-- && pms_log_at(log, i)->tag.place > place;)
		pms_log_at(log, i)->tag.place -= calls->call_size;
}
