/* How a test program gives orders to the simulated PMU. Without the simulator they just fail. */
#pragma once

#include <sys/ioctl.h>

#define SIM_REQUEST 0x504d5500

enum sim_order {
	SIM_OFF_PMU, /* this thread's groups stop counting, as when another group has its turn */
	SIM_ON_PMU,
	SIM_DENY_USER_READS, /* as when root switches rdpmc off: pages that exist do not show it */
	SIM_MIGRATE,	     /* to the other kind of core */
	SIM_STALL,	     /* from now on, the back end takes three of the slots that retired */
	SIM_RETIRED,	     /* returns the instructions that this thread has run while counting */
	SIM_MIGRATE_AT_READ, /* to the other kind of core, just before the next rdpmc */
	SIM_HOLD_COUNTERS,   /* another user takes the two lowest counters of the first kind of core
			      */
	SIM_HALF_OFF_PMU, /* a context switch has rewritten the leaders' pages, and no other yet */
};

static inline int sim_order(enum sim_order order)
{
	return ioctl(-1, SIM_REQUEST, order);
}
