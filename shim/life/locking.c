#include "life/locking.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "modules/loader.h"
#include "modules/module.h"
#include "rt/file.h"
#include "rt/memory.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "thread/slow_section.h"

#define NONE UINTPTR_MAX

struct request {
	int flags;
	bool is_granted;
};

/* The library's lowest range that ends above `from`. Its start is NONE if there is none. */
static struct pms_range next_own_range(uintptr_t from)
{
	struct pms_range lowest = {NONE, NONE};

	pms_memory_find_own(&lowest, from);
	for (unsigned i = 0; i < PMS_ARENA_CHUNKS; i++) {
		uintptr_t chunk = (uintptr_t)pms_arena.chunks[i];

		pms_memory_keep_lowest(
			&lowest, (struct pms_range){chunk, chunk + (PMS_ARENA_FIRST_CHUNK << i)},
			from);
	}
	for (const struct pms_module *module = pms_modules; module; module = module->next)
		if (PMS_LOADED(module) && module->internal)
			pms_memory_keep_lowest(
				&lowest,
				(struct pms_range){pms_round_down(module->low, pms_page_size),
						   pms_round_up(module->high, pms_page_size)},
				from);
	return lowest;
}

static uint64_t own_size(void)
{
	uint64_t size = 0;

	for (struct pms_range own = next_own_range(0); own.start != NONE;
	     own = next_own_range(own.end))
		size += own.end - own.start;
	return size;
}

static void unlock_own(void)
{
	for (struct pms_range own = next_own_range(0); own.start != NONE;
	     own = next_own_range(own.end))
		pms_sys(SYS_munlock, own.start, own.end - own.start);
}

/* The kernel's test, of the size of the whole address space, less the library's part. */
static bool program_fits_limit(void)
{
	struct rlimit limit = {0};
	uint64_t pages;
	char sizes[32];

	if (pms_file_read("/proc/self/statm", sizes, sizeof(sizes)) <= 0 ||
	    !pms_parse_number(sizes, 10, &pages))
		return false;
	pms_sys(SYS_prlimit64, 0, RLIMIT_MEMLOCK, 0, &limit);
	return pages - own_size() / pms_page_size <= limit.rlim_cur / pms_page_size;
}

/* Like mlockall(), this ignores a failure to fill a page, as of a guard page. */
static void lock_unless_own(uintptr_t start, uintptr_t end, int flags)
{
	while (start < end) {
		struct pms_range own = next_own_range(start);
		uintptr_t stop = PMS_MIN(own.start, end);

		if (start < stop)
			pms_sys(flags & MCL_ONFAULT ? SYS_mlock2 : SYS_mlock, start, stop - start,
				MLOCK_ONFAULT);
		start = own.end;
	}
}

/* Each line of `maps` begins "START-END ". A line can be of any length. */
static void lock_mappings(int maps, int flags)
{
	uintptr_t bounds[2] = {0};
	unsigned field = 0;
	char text[1024] = "";
	long length;

	while ((length = pms_sys(SYS_read, maps, text, sizeof(text))) > 0)
		for (const char *at = text; at < text + length; at++) {
			if (*at == '\n') {
				lock_unless_own(bounds[0], bounds[1], flags);
				bounds[0] = bounds[1] = field = 0;
			} else if (*at == '-' || *at == ' ') {
				field++;
			} else if (field < PMS_COUNT(bounds)) {
				bounds[field] = 16 * bounds[field] +
						(*at >= 'a' ? *at - 'a' + 10 : *at - '0');
			}
		}
}

/* Does what mlockall() would have done without the library, one mapping at a time. */
static bool lock_program(int flags)
{
	int maps = program_fits_limit() ? pms_file_open("/proc/self/maps", O_RDONLY) : -1;

	if (maps < 0)
		return false;
	/* A call without MCL_FUTURE cancels an earlier one's. Only munlockall() also does. */
	if (flags & MCL_FUTURE)
		pms_sys(SYS_mlockall, flags & ~MCL_CURRENT);
	else
		pms_sys(SYS_munlockall);
	lock_mappings(maps, flags);
	pms_file_close(maps);
	return true;
}

static void leave_library_out(void *data)
{
	struct request *request = data;

	/* The lock keeps the arena's chunks and the threads' states where they are. */
	pms_lock(&pms_process.arena_lock);
	if (request->is_granted)
		unlock_own();
	else
		request->is_granted = lock_program(request->flags);
	pms_unlock(&pms_process.arena_lock);
}

int pms_locking_lock_all(int (*real)(int), int flags)
{
	struct request request = {.flags = flags};
	struct pms_slow_section section;
	int errno_before = errno;

	if (flags & MCL_FUTURE)
		pms_memory_expect_locking();
	request.is_granted = real(flags) == 0;
	if (pms_header && !pms_process_is_borrowed() && flags & MCL_CURRENT) {
		pms_slow_section_begin_muted(&section);
		if (request.is_granted || errno == ENOMEM)
			pms_loader_try_run(leave_library_out, &request);
		if (request.is_granted)
			errno = errno_before;
		pms_slow_section_end(&section);
	}
	return request.is_granted ? 0 : -1;
}
