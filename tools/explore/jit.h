/* Reads /tmp/perf-PID.map, in which a JIT compiler names its code for perf, as it grows. */
#pragma once

#include "rt/base.h"

struct jit_map {
	struct jit_symbol *symbols; /* sorted, and without overlaps */
	size_t count, room;
	uint64_t read_bytes, looked_ns;
};

/* The name of the code that was at the address at time `now`, by CLOCK_MONOTONIC; or NULL. It is
 * valid until the next call. */
const char *jit_name(struct jit_map *map, int pid, uint64_t address, uint64_t now);
void jit_free(struct jit_map *map);
