#include "unwind/peek.h"

#include "counters/valgrind.h"
#include "rt/maps.h"
#include "rt/sys.h"

uintptr_t pms_peek_pages[PMS_PEEK_PAGES];

static bool expects_faults;

enum pms_peek pms_peek_ask(uintptr_t address)
{
	if (address < PMS_PEEK_PAGE)
		return PMS_PEEK_NULL;
	if (!pms_sys_readable(pms_round_down(address, sizeof(uint64_t))) &&
	    (pms_sys_can_check_addresses() || !pms_maps_had(address)))
		return PMS_PEEK_WILD;
	pms_publish(pms_peek_entry(address), address | (PMS_PEEK_PAGE - 1));
	return PMS_PEEK_DONE;
}

void pms_peek_expect_faults(void)
{
	expects_faults = true;
	pms_valgrind_expect_faults();
}

bool pms_peek_may_fault(void)
{
	return expects_faults;
}
