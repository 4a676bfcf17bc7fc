/*
 * Measures a function of known length through the library, as a user's function would be measured.
 * The function is in the tool, which runs itself with the library preloaded, so no compiler is
 * needed.
 */
#pragma once

#include "rt/base.h"

#define KNOWN_FUNCTION_INSTRUCTIONS 100
/* The argument with which the tool runs itself. */
#define KNOWN_FUNCTION_FLAG "--call-known-function"

struct known_function {
	char problem[512]; /* why its calls were not measured, or "" */
	int signal;	   /* the one that killed the process, or 0 */
	uint64_t calls_made, calls_counted;
	double added_ns; /* what the hook adds to a call */

	/* For the event `instructions`. */
	char source[32], reason[512]; /* as in the report */
	uint64_t calls_measured;
	double instructions, cycles; /* in a call; NAN if not measured */
};

struct known_function known_function_measure(void);
/* What the tool does when it is given KNOWN_FUNCTION_FLAG. Returns the exit status. */
int known_function_main(void);
