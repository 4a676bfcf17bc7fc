/*
 * Assigns each call site a thunk of its own, permanently. A measured function returns into the
 * thunk, which finds the real return address in pms_sites. The table is lock-free, and shared by
 * all threads.
 */
#pragma once

#include "arch/arch.h"

/*
 * The first index to try for a site. Nearby sites get nearby thunks, which saves instruction TLB
 * entries.
 */
PMS_INLINE size_t pms_site_home(uintptr_t site)
{
	return site >> 2 & (PMS_SITES - 1);
}

/* The index to try if the first is taken by another site. */
PMS_INLINE size_t pms_site_second(uintptr_t site)
{
	return pms_site_home(site) ^ (site / 4 / PMS_SITES % PMS_SITES | PMS_SITES / 2);
}

/* The address in thunk `index` that a function returns to. */
PMS_INLINE uintptr_t pms_site_return_address(size_t index)
{
	return (uintptr_t)pms_arch_thunks[index] + PMS_ARCH_THUNK_RETURN;
}

/*
 * Returns the address in the site's thunk that a function returns to, and assigns the thunk on
 * first use. Returns 0 if the table is full.
 */
uintptr_t pms_site_claim(uintptr_t site);

PMS_INLINE bool pms_site_is_in_thunk(uintptr_t address)
{
	return pms_within(address, (uintptr_t)pms_arch_thunks, (size_t)PMS_SITES * PMS_THUNK_SIZE);
}

/* The call site of the thunk that holds this address. */
PMS_INLINE uintptr_t pms_site_of(uintptr_t in_thunk)
{
	return pms_sites[(in_thunk - (uintptr_t)pms_arch_thunks) / PMS_THUNK_SIZE];
}

/*
 * If `site` is in a relay (see struct pms_relay), returns the return address that the call had
 * before it was moved. Otherwise returns `site`.
 */
PMS_INLINE uintptr_t pms_site_behind_relay(uintptr_t site)
{
	size_t offset = site - (uintptr_t)pms_arch_relay_code;
	uintptr_t real =
		offset < sizeof(pms_arch_relay_code) ? pms_relays[offset / PMS_THUNK_SIZE].site : 0;

	return real ? real : site;
}
