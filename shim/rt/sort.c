#include "rt/sort.h"

#include <string.h>

#include "rt/sys.h"

static uint64_t key_of(const char *array, size_t index, size_t size)
{
	return *(const uint64_t *)(array + index * size);
}

/* One pass of a radix sort, on the byte of the key at `shift`. */
static void distribute(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
	size_t next[257] = {0};

	for (size_t i = 0; i < count; i++)
		next[(key_of(from, i, size) >> shift & 0xff) + 1]++;
	for (size_t digit = 1; digit < 256; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + next[key_of(from, i, size) >> shift & 0xff]++ * size, from + i * size,
		       size);
}

bool pms_sort(void *array, size_t count, size_t size)
{
	char *from = array, *spare, *to;
	uint64_t varying = 0;

	for (size_t i = 1; i < count; i++)
		varying |= key_of(from, i, size) ^ key_of(from, 0, size);
	if (!varying)
		return true;
	to = spare = pms_sys_map(count * size);
	if (!spare)
		return false;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		char *filled = to;

		if (!(varying >> shift & 0xff))
			continue;
		distribute(to, from, count, size, shift);
		to = from;
		from = filled;
	}
	if (from != array)
		memcpy(array, from, count * size);
	pms_sys_unmap(spare, count * size);
	return true;
}
