/*
 * Gives each call site a thunk of its own, for good. A measured function returns into the thunk,
 * which finds the real return address in pms_sites. Lock-free, and shared by all threads.
 */
#pragma once

#include "arch/arch.h"

/* The bank of thunks whose unwind rule suits the process's unwinder. */
extern PMS_HIDDEN const char (*pms_thunks)[PMS_THUNK_SIZE];

/* Sites that are near in the code get thunks that are near, which spares the instruction TLB. */
PMS_INLINE size_t pms_site_home(uintptr_t site)
{
	return site >> 2 & (PMS_SITES - 1);
}

/* Where a site goes if its home is taken. */
PMS_INLINE size_t pms_site_second(uintptr_t site)
{
	return (pms_random_after(site) >> 40) % PMS_SITES;
}

/* The address in thunk `index` that a function returns to. */
PMS_INLINE uintptr_t pms_site_return_address(size_t index)
{
	return (uintptr_t)pms_thunks[index] + PMS_ARCH_THUNK_RETURN;
}

/* That address for a site, whose thunk is assigned on first sight. 0 when the table is full. */
uintptr_t pms_site_claim(uintptr_t site);

PMS_INLINE bool pms_site_is_in_thunk(uintptr_t address)
{
	return pms_within(address, (uintptr_t)pms_thunks, (size_t)PMS_SITES * PMS_THUNK_SIZE);
}

/* The call site of the thunk that holds this address. */
PMS_INLINE uintptr_t pms_site_of(uintptr_t in_thunk)
{
	return pms_sites[(in_thunk - (uintptr_t)pms_thunks) / PMS_THUNK_SIZE];
}
