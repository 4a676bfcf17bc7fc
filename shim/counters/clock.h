/*
 * The clock behind the event `time`: the CPU's tick counter if the kernel trusts it, or else the
 * system clock. Under pmshim's Valgrind tool it is the thread's instructions (valgrind.h).
 */
#pragma once

#include "arch/arch.h"
#include "segment/records.h"

extern PMS_HIDDEN bool pms_clock_uses_ticks;

/* Context: setup. Chooses the source. */
void pms_clock_init(void);
void pms_clock_describe(struct pms_event_record *record);
/* Converts nanoseconds to clock units, at the rate observed so far. */
uint64_t pms_clock_span_of(uint64_t nanoseconds);
/* Stores the clock's origin and its rate so far, with which a reader converts it to nanoseconds. */
void pms_clock_publish(struct pms_header *header);
/*
 * Call this, with signals blocked, before the program makes reading the ticks a fault. The clock
 * goes on in the same unit, by system calls. Returns false if it already does. `header` may be
 * NULL.
 */
bool pms_clock_leave_ticks(struct pms_header *header);
/* False in a thread that has neither the ticks nor the system call. Its clock stands still. */
bool pms_clock_is_readable(void);
uint64_t pms_clock_from_kernel(void);
uint64_t pms_clock_without_ticks(void);

/* Context: hot path. */
PMS_INLINE uint64_t pms_clock_now(void)
{
	return pms_clock_uses_ticks ? pms_arch_ticks() : pms_clock_without_ticks();
}
