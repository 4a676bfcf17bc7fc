/* Under the simulator, prints the instructions in a pair of PAPI_read calls for two events. */
#include <err.h>
#include <papi.h>
#include <stdio.h>

#include "../pmu/control.h"

#define PAIRS 20

int main(void)
{
	long long first[2], last[2];
	int set = PAPI_NULL, before, after;

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT || PAPI_create_eventset(&set) ||
	    PAPI_add_named_event(set, "perf::INSTRUCTIONS") ||
	    PAPI_add_named_event(set, "perf::CYCLES") || PAPI_start(set) || PAPI_read(set, first))
		errx(3, "PAPI cannot count here");
	before = sim_order(SIM_RETIRED);
	for (int i = 0; i < PAIRS; i++) {
		PAPI_read(set, first);
		PAPI_read(set, last);
	}
	after = sim_order(SIM_RETIRED);
	sim_order(SIM_OFF_PMU);
	if (last[0] <= first[0])
		errx(3, "PAPI counted nothing");
	printf("%.1f\n", (after - before) / (double)PAIRS);
	return 0;
}
