#include "unwind/sites.h"

#include "segment/process.h"

#define MOST_PLACES 32

uintptr_t pms_site_claim(uintptr_t site)
{
	size_t index = pms_site_home(site);
	uint64_t random = site;

	for (int tried = 0; tried < MOST_PLACES; tried++) {
		uintptr_t owner = pms_load(&pms_sites[index]);

		/*
		 * Entry 0 is never assigned. It serves a coroutine's first function, whose return
		 * address is 0.
		 */
		if (!owner && index &&
		    __atomic_compare_exchange_n(&pms_sites[index], &owner, site, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			owner = site;
		if (owner == site) {
			/*
			 * Touch the thunk now, so that the call is not charged with a page fault.
			 */
			(void)*(const volatile char *)pms_arch_thunks[index];
			return pms_site_return_address(index);
		}
		/*
		 * Probe at random: a fixed step could stay within one dense run of taken entries.
		 */
		random = pms_random_after(random);
		index = tried ? (random >> 40) % PMS_SITES : pms_site_second(site);
	}
	pms_process_lose(
		PMS_LOSS_SITES,
		"call sites: calls from some places are counted but not measured: the table of 65536 places is full; hook fewer functions");
	return 0;
}
