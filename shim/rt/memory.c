#include "rt/memory.h"

#include <sys/mman.h>

#include "rt/sys.h"

/* Mappings beyond this many are not listed, and a later mlockall() takes them for the program's. */
#define MOST_LISTED 1024

/* A thread claims an entry by setting `start`. An entry covers nothing while its `end` is 0. */
static struct pms_range listed[MOST_LISTED];
static unsigned listed_count;
static bool expects_locking;
static struct pms_range spare;

static void list(uintptr_t start, size_t size)
{
	for (unsigned i = 0; i < MOST_LISTED; i++) {
		uintptr_t unused = 0;
		unsigned count;

		if (pms_load(&listed[i].start) ||
		    !__atomic_compare_exchange_n(&listed[i].start, &unused, start, false,
						 __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
			continue;
		pms_publish(&listed[i].end, start + pms_round_up(size, pms_page_size));
		while ((count = pms_load(&listed_count)) <= i)
			__atomic_compare_exchange_n(&listed_count, &count, i + 1, false,
						    __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
		return;
	}
}

void pms_memory_forget(const void *start, size_t size)
{
	uintptr_t from = (uintptr_t)start;

	for (unsigned i = 0, count = pms_acquire(&listed_count); i < count; i++) {
		uintptr_t first = pms_acquire(&listed[i].start);

		if (pms_within(first, from, size)) {
			pms_publish(&listed[i].end, 0);
			pms_publish(&listed[i].start, 0);
		} else if (first && first < from && from < pms_acquire(&listed[i].end)) {
			pms_publish(&listed[i].end, from);
		}
	}
}

void pms_memory_keep_lowest(struct pms_range *lowest, struct pms_range range, uintptr_t from)
{
	if (range.start && range.start < range.end && range.end > from &&
	    range.start < lowest->start)
		*lowest = range;
}

void pms_memory_find_own(struct pms_range *lowest, uintptr_t from)
{
	for (unsigned i = 0, count = pms_acquire(&listed_count); i < count; i++) {
		struct pms_range range = {pms_acquire(&listed[i].start),
					  pms_acquire(&listed[i].end)};

		/* Between the two loads, the entry may have gone to a new mapping. */
		if (range.start == pms_acquire(&listed[i].start))
			pms_memory_keep_lowest(lowest, range, from);
	}
}

void pms_memory_expect_locking(void)
{
	pms_publish(&expects_locking, true);
}

static bool is_error(long result)
{
	return result < 0 && result >= -4095;
}

/*
 * After mlockall(MCL_FUTURE), mmap() charges a whole mapping to RLIMIT_MEMLOCK and fills it. So
 * this maps one page, unlocks it, and then makes it larger.
 */
static long map_unlocked(uintptr_t at, size_t size, int protection, int flags, int fd)
{
	size_t first = !at && flags & MAP_PRIVATE ? PMS_MIN(size, pms_page_size) : size;
	long start = pms_sys(SYS_mmap, at, first, protection, flags, fd, 0), whole;

	if (is_error(start))
		return start;
	pms_sys(SYS_munlock, start, first);
	whole = first == size ? start : pms_sys(SYS_mremap, start, first, size, MREMAP_MAYMOVE);
	if (is_error(whole))
		pms_sys(SYS_munmap, start, first);
	return whole;
}

void *pms_sys_mmap(uintptr_t at, size_t size, int protection, int flags, int fd, int *error)
{
	long result = pms_load(&expects_locking)
			      ? map_unlocked(at, size, protection, flags, fd)
			      : pms_sys(SYS_mmap, at, size, protection, flags, fd, 0);

	if (is_error(result)) {
		if (error)
			*error = (int)result;
		return NULL;
	}
	if (flags & MAP_PRIVATE && !(flags & MAP_FIXED))
		list(result, size);
	return (void *)result;
}

static void *take_from_spare(size_t size)
{
	uintptr_t end = pms_acquire(&spare.end), start = pms_load(&spare.start);

	size = pms_round_up(size, pms_page_size);
	while (end && size <= end - start)
		if (__atomic_compare_exchange_n(&spare.start, &start, start + size, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return (void *)start;
	return NULL;
}

void *pms_sys_map(size_t size)
{
	void *start = pms_sys_mmap(0, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, NULL);

	return start ? start : take_from_spare(size);
}

void pms_memory_set_aside(size_t size)
{
	void *start = spare.end ? NULL : pms_sys_map(size);

	if (!start)
		return;
	pms_sys(SYS_madvise, start, size, MADV_NOHUGEPAGE);
	spare.start = (uintptr_t)start;
	pms_publish(&spare.end, spare.start + size);
}

void pms_sys_unmap(const void *start, size_t size)
{
	if (!start)
		return;
	pms_memory_forget(start, size);
	pms_sys(SYS_munmap, start, size);
}
