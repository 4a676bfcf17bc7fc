/* The event `time`: the CPU's own ticks where the kernel trusts them, or else its clock. */
#pragma once

#include "arch/arch.h"
#include "segment/records.h"

extern PMS_HIDDEN bool pms_clock_uses_ticks;

/* Context: setup. Chooses the source. */
void pms_clock_init(void);
void pms_clock_describe(struct pms_event_record *record);
/* How far the clock moves in that time, by its rate so far. */
uint64_t pms_clock_span_of(uint64_t nanoseconds);
/* Stores what turns the clock into nanoseconds: its origin, and its rate over the run so far. */
void pms_clock_publish(struct pms_header *header);
uint64_t pms_clock_from_kernel(void);

/* Context: hot path. */
PMS_INLINE uint64_t pms_clock_now(void)
{
	return pms_clock_uses_ticks ? pms_arch_ticks() : pms_clock_from_kernel();
}
