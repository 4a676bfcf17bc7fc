/* Gives each call site a thunk of its own, for good. Lock-free, and shared by all threads. */
#pragma once

#include "arch/arch.h"

/* The bank that suits the process's unwinder. */
extern PMS_HIDDEN const char (*pms_thunks)[PMS_THUNK_SIZE];

/* Sites that are near in the code get thunks that are near, which spares the instruction TLB. */
PMS_INLINE size_t pms_site_home(uintptr_t return_address)
{
	return return_address >> 2 & (PMS_SITES - 1);
}

/* The thunk of a site, which is assigned on first sight. 0 when the table is full. */
uintptr_t pms_site_thunk(uintptr_t return_address);

/* If this is the return address of a hooked call, its thunk; or else 0. */
PMS_INLINE uintptr_t pms_site_thunk_around(uintptr_t address)
{
	return pms_within(address, (uintptr_t)pms_thunks, (size_t)PMS_SITES * PMS_THUNK_SIZE)
		       ? pms_round_down(address, PMS_THUNK_SIZE)
		       : 0;
}

PMS_INLINE uintptr_t pms_site_of(uintptr_t thunk)
{
	return pms_sites[(thunk - (uintptr_t)pms_thunks) / PMS_THUNK_SIZE];
}
