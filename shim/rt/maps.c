#include "rt/maps.h"

#include <string.h>

#include "rt/file.h"
#include "rt/memory.h"
#include "rt/sys.h"
#include "rt/text.h"

#define TEXT_SIZE (4 * PMS_MIB)
#define MOST_RANGES 4096

extern void *__curbrk; /* NOLINT(bugprone-reserved-identifier): glibc's end of the heap */

static struct pms_range *ranges;
static unsigned range_count;
static uintptr_t heap_start;

/* A line begins "START-END r" if the mapping can be read. */
static void add_line(const char *line, unsigned *count)
{
	uint64_t start, end;

	if (!(line = pms_parse_number(line, 16, &start)) || *line != '-' ||
	    !(line = pms_parse_number(line + 1, 16, &end)) || !pms_starts_with(line, " r"))
		return;
	/* The heap may shrink, and so is looked at afresh each time. Part of [vvar] faults. */
	if (strstr(line, " [heap]"))
		heap_start = PMS_MIN(heap_start, start);
	else if (strstr(line, " [vvar"))
		return;
	else if (*count && ranges[*count - 1].end == start)
		ranges[*count - 1].end = end;
	else if (*count < MOST_RANGES)
		ranges[(*count)++] = (struct pms_range){start, end};
}

void pms_maps_remember(void)
{
	char *text = ranges ? NULL : pms_sys_map(TEXT_SIZE);
	long heap_end = pms_sys(SYS_brk, 0);
	unsigned count = 0;

	if (text && heap_end > 0 && pms_file_read("/proc/self/maps", text, TEXT_SIZE) > 0 &&
	    (ranges = pms_sys_map(MOST_RANGES * sizeof(*ranges)))) {
		heap_start = heap_end;
		for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			add_line(line, &count);
		}
		pms_publish(&range_count, count);
	}
	pms_sys_unmap(text, TEXT_SIZE);
}

bool pms_maps_had(uintptr_t address)
{
	unsigned count = pms_acquire(&range_count);

	for (unsigned i = 0; i < count; i++)
		if (address >= ranges[i].start && address < ranges[i].end)
			return true;
	return count && address >= heap_start && address < (uintptr_t)pms_load(&__curbrk);
}
