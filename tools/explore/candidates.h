/* Chooses the functions of one process that are worth a hook, from its recent samples. */
#pragma once

#include "explore/unwinder.h"

struct candidate {
	UT_hash_handle hh;
	struct code_function *function;

	uint64_t self, total; /* recent samples; old ones are forgotten by halves */
	uint64_t last_sample;
	bool is_tried, is_hooked;
};

struct candidates {
	struct candidate *table;
	uint64_t recent, serial;
};

#define CANDIDATES_CHOSEN_MAX 48

void candidates_add(struct candidates *candidates, const struct call_stack *stack);
/* Fills `chosen` with the best that have not been tried, and returns their number. That is 0 unless
 * one of them has enough of the time to be worth interrupting the process for. `cpu_ns` is the
 * time that all the processes have used. */
size_t candidates_choose(struct candidates *candidates, uint64_t cpu_ns,
			 struct candidate *chosen[CANDIDATES_CHOSEN_MAX]);
/* When there are many hooks, fills `chosen` with those that no recent sample was in. */
size_t candidates_choose_cold(struct candidates *candidates,
			      struct candidate *chosen[CANDIDATES_CHOSEN_MAX]);
/* How much the hook at this address of its module tells, by the recent samples. */
uint64_t candidates_worth(const struct candidates *candidates, uint64_t address);
void candidates_free(struct candidates *candidates);
