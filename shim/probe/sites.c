#include "probe/sites.h"

#include "segment/process.h"

#define MOST_PROBES 32

const char (*pms_thunks)[PMS_THUNK_SIZE] = pms_arch_thunks;

uintptr_t pms_site_thunk(uintptr_t return_address)
{
	size_t index = pms_site_home(return_address);
	uint64_t random = return_address;

	for (int probes = 0; probes < MOST_PROBES; probes++) {
		uintptr_t owner = pms_load(&pms_sites[index]);

		/* Entry 0 stays 0: it is the site of a coroutine's first function, which has no
		 * caller. */
		if (!owner && index &&
		    __atomic_compare_exchange_n(&pms_sites[index], &owner, return_address, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			owner = return_address;
		if (owner == return_address) {
			/* Now, so that the call is not charged with the page fault. */
			(void)*(const volatile char *)pms_thunks[index];
			return (uintptr_t)pms_thunks[index];
		}
		/* Not by a fixed step, which could stay within one dense run of sites. */
		random = pms_random_after(random);
		index = (random >> 40) % PMS_SITES;
	}
	pms_process_lose(
		PMS_LOSS_SITES,
		"call sites: calls from some places are counted but not measured: the table of "
		"65536 places is full; hook fewer functions");
	return 0;
}
