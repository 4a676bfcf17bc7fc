#include "patch/code.h"

#include <sys/mman.h>

#include "arch/arch.h"
#include "rt/filter.h"
#include "rt/sys.h"
#include "segment/process.h"

#define WRITABLE (PROT_READ | PROT_WRITE)
#define RUNNABLE (PROT_READ | PROT_EXEC)
#define LOWEST_ADDRESS (64 * PMS_KIB)
#define GAP_SEARCH (64 * PMS_MIB)

/*
 * A policy may let code become writable and then refuse to make it executable again, which would
 * kill the program. So the whole sequence is first tried on a page of our own that never runs.
 */
static bool rewrite_trial_page(void)
{
	uintptr_t page = (uintptr_t)pms_arch_trial_page;

	if (pms_sys_protect(page, 1, WRITABLE) < 0)
		return false;
	*(volatile char *)page = pms_arch_trial_page[1];
	return pms_sys_protect(page, 1, RUNNABLE) == 0;
}

static void attempt_rewrite(void *unused)
{
	(void)unused;
	rewrite_trial_page();
}

const char *pms_code_forbidden(void)
{
	static struct pms_filter_trial trial = {.attempt = attempt_rewrite};
	static bool warned;

	if (pms_filter_survives(&trial) && rewrite_trial_page())
		return NULL;
	if (!warned)
		pms_warn(
			"inline hooks: a policy forbids making memory executable, so only calls between modules are seen; allow it, as with MemoryDenyWriteExecute=no in a systemd drop-in");
	warned = true;
	return "a policy forbids making memory executable";
}

/* Maps the region at `at`, or anywhere for 0, and keeps it if all of [low, high) can reach it. */
static bool try_at(struct pms_region *region, uintptr_t at, uintptr_t low, uintptr_t high)
{
	uintptr_t start;

	region->start = pms_sys_mmap(at, region->size, WRITABLE,
				     MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED_NOREPLACE : 0),
				     -1, NULL);
	start = (uintptr_t)region->start;
	if (start && PMS_MAX(high, start + region->size) - PMS_MIN(low, start) < PMS_ARCH_REACH)
		return true;
	pms_sys_unmap(region->start, region->size);
	region->start = NULL;
	return false;
}

bool pms_code_reserve(struct pms_region *region, const struct pms_image *image, size_t size)
{
	uint64_t low, high;

	pms_image_extent(image, &low, &high);
	low = pms_round_down(low + image->base, pms_page_size);
	high = pms_round_up(high + image->base, pms_page_size);
	region->size = size = pms_round_up(size, pms_page_size);
	/* Nothing is in reach of all of a huge module. Settle for its start, the code. */
	high = PMS_MIN(high, low + PMS_ARCH_REACH / 2);
	if (try_at(region, 0, low, high))
		return true;
	for (uint64_t gap = 0; gap < PMS_ARCH_REACH && gap + size + LOWEST_ADDRESS <= low;
	     gap += PMS_MAX(pms_round_down(gap / 4, pms_page_size), size))
		if (try_at(region, low - gap - size, low, high))
			return true;
	/* Nothing is free below. Try above, farthest first, to leave the heap room to grow. */
	for (int sixteenths = 15; sixteenths > 0; sixteenths--)
		if (try_at(region,
			   pms_round_down(low + PMS_ARCH_REACH / 16 * sixteenths, pms_page_size),
			   low, high))
			return true;
	/* Among many large libraries, all that is left is the gaps that their alignment leaves. */
	for (uint64_t gap = 0; gap < GAP_SEARCH && gap + size + LOWEST_ADDRESS <= low; gap += size)
		if (try_at(region, low - gap - size, low, high) ||
		    try_at(region, high + gap, low, high))
			return true;
	return false;
}

bool pms_code_seal(struct pms_region *region, size_t used)
{
	used = pms_round_up(PMS_MAX(used, 1), pms_page_size);
	if (used < region->size)
		pms_sys_unmap(region->start + used, region->size - used);
	region->size = used;
	pms_arch_code_written((uintptr_t)region->start, used);
	return pms_sys_protect((uintptr_t)region->start, used, RUNNABLE) == 0;
}

void pms_code_release(struct pms_region *region)
{
	pms_sys_unmap(region->start, region->size);
	*region = (struct pms_region){0};
}
