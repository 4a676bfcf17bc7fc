/* Sorting and searching for arrays whose elements begin with a uint64_t key. qsort may malloc. */
#pragma once

#include "rt/base.h"

/* Stable. False, with the array unchanged, when there is no memory to work in. */
bool pms_sort(void *array, size_t count, size_t size);

/* Binary search in a sorted array: the number of elements whose key is at most `key`. */
static inline size_t pms_rank(const void *array, size_t count, size_t size, uint64_t key)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;

		if (*(const uint64_t *)((const char *)array + (low + half) * size) <= key) {
			low += half + 1;
			count -= half + 1;
		} else {
			count = half;
		}
	}
	return low;
}
