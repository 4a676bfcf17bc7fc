/*
 * What the library asks of pmshim's Valgrind tool (valgrind/count.c), which is a separate program.
 * Each request has up to two arguments, and gives 0 where that tool is not running.
 */
#pragma once

enum pms_valgrind_event {
	PMS_VALGRIND_INSTRUCTIONS,
	PMS_VALGRIND_BRANCHES,
	PMS_VALGRIND_LOADS,
	PMS_VALGRIND_STORES,
	PMS_VALGRIND_EVENTS,
};

enum pms_count_request {
	/*
	 * (start, size) of the library's code, which is not counted. From now on its rdtsc reads
	 * the thread's instructions. Gives 1.
	 */
	PMS_COUNT_LIBRARY = 'P' << 24 | 'M' << 16,
	/* (start, size) of stubs. Neither they nor the patches that jump to them are counted. */
	PMS_COUNT_STUBS,
	/* (copy, original): the instruction at `copy`, in a stub, also counts as the original. */
	PMS_COUNT_MOVED,
	/* (event): count this too. Instructions are always counted. */
	PMS_COUNT_EVENT,
	/*
	 * Faults may be handled from now on. Until then, code is made quicker by keeping only the
	 * stack pointer current at each access to memory.
	 */
	PMS_COUNT_WITH_FAULTS,
	/* Gives the calling thread's number, which no other thread ever has. */
	PMS_COUNT_THREAD,
	/* (number, counts): stores that thread's count of each event. Gives 0 if it has gone. */
	PMS_COUNT_READ,
};
