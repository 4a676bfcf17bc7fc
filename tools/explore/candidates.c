#include "explore/candidates.h"

#include <stdlib.h>

#include "tool.h"

#define RECENT_MAX 600
#define FEWEST_SAMPLES 3
#define HOOKS_MAX 128
/* Shares of the recent samples, in percent. */
#define LEAST_SELF 2
#define LEAST_TOTAL 5
#define URGENT_SELF 5
#define URGENT_TOTAL 15

static void forget_half(struct candidates *candidates)
{
	struct candidate *candidate, *next;

	candidates->recent /= 2;
	HASH_ITER(hh, candidates->table, candidate, next) {
		candidate->self /= 2;
		candidate->total /= 2;
		if (candidate->total || candidate->is_tried)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's list. */
		HASH_DEL(candidates->table, candidate);
		free(candidate);
	}
}

void candidates_add(struct candidates *candidates, const struct call_stack *stack)
{
	bool is_leaf = true;

	candidates->serial++;
	for (size_t i = 0; i < stack->count; i++) {
		struct candidate model = {.function = stack->functions[i]}, *candidate;

		if (!model.function->refusal) {
			candidate = TABLE_GET(candidates->table, model, function);
			candidate->self += is_leaf;
			candidate->total += candidate->last_sample != candidates->serial;
			candidate->last_sample = candidates->serial;
		}
		is_leaf &= model.function->kind == FUNCTION_INLINED;
	}
	if (++candidates->recent == RECENT_MAX)
		forget_half(candidates);
}

static bool reaches(const struct candidates *candidates, const struct candidate *candidate,
		    uint64_t self_percent, uint64_t total_percent)
{
	return candidate->total >= FEWEST_SAMPLES &&
	       (100 * candidate->self >= self_percent * candidates->recent ||
		100 * candidate->total >= total_percent * candidates->recent);
}

/* Self counts for more, because a deep stack has many callers that take next to no time. */
static uint64_t worth_of(const struct candidate *candidate)
{
	return 20 * candidate->self + candidate->total;
}

uint64_t candidates_worth(const struct candidates *candidates, uint64_t address)
{
	TABLE_EACH(candidates->table, candidate)
		if (candidate->is_hooked && candidate->function->address == address)
			return worth_of(candidate);
	return 0;
}

static int best_first(const struct candidate *a, const struct candidate *b)
{
	return ASCENDING(worth_of(b), worth_of(a));
}

static size_t count_hooked(const struct candidates *candidates)
{
	size_t count = 0;

	TABLE_EACH(candidates->table, candidate)
		count += candidate->is_hooked;
	return count;
}

/* It is too late for `main`, which is called once. */
static bool is_open_to_hook(const struct candidate *candidate, uint64_t cpu_ns)
{
	return !candidate->is_tried && candidate->function->retry_ns <= cpu_ns &&
	       strcmp(candidate->function->symbol, "main") != 0;
}

size_t candidates_choose(struct candidates *candidates, uint64_t cpu_ns,
			 struct candidate *chosen[CANDIDATES_CHOSEN_MAX])
{
	size_t room = PMS_MIN(HOOKS_MAX - count_hooked(candidates), CANDIDATES_CHOSEN_MAX);
	size_t count = 0;
	bool is_urgent = false;

	TABLE_EACH(candidates->table, candidate)
		is_urgent |= is_open_to_hook(candidate, cpu_ns) &&
			     reaches(candidates, candidate, URGENT_SELF, URGENT_TOTAL);
	if (!is_urgent)
		return 0;
	HASH_SORT(candidates->table, best_first);
	TABLE_EACH(candidates->table, candidate)
		if (count < room && is_open_to_hook(candidate, cpu_ns) &&
		    reaches(candidates, candidate, LEAST_SELF, LEAST_TOTAL))
			chosen[count++] = candidate;
	return count;
}

size_t candidates_choose_cold(struct candidates *candidates,
			      struct candidate *chosen[CANDIDATES_CHOSEN_MAX])
{
	size_t count = 0;

	if (count_hooked(candidates) < HOOKS_MAX)
		return 0;
	TABLE_EACH(candidates->table, candidate)
		if (count < CANDIDATES_CHOSEN_MAX && candidate->is_hooked && !candidate->total)
			chosen[count++] = candidate;
	return count;
}

void candidates_free(struct candidates *candidates)
{
	FREE_TABLE(candidates->table, (void)0);
}
