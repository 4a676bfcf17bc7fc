/*
 * The clock behind the event `time`: the CPU's tick counter if the kernel trusts it, or else the
 * system clock.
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
uint64_t pms_clock_from_kernel(void);

/* Context: hot path. */
PMS_INLINE uint64_t pms_clock_now(void)
{
	return pms_clock_uses_ticks ? pms_arch_ticks() : pms_clock_from_kernel();
}
