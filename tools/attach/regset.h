/* ptrace's sets of registers. */
#pragma once

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "rt/base.h"

/* Returns the size of the set, or 0. */
static inline size_t regset_get(int tid, long set, void *data, size_t size)
{
	struct iovec place = {data, size};

	return ptrace(PTRACE_GETREGSET, tid, set, &place) == 0 ? place.iov_len : 0;
}

static inline bool regset_put(int tid, long set, const void *data, size_t size)
{
	return ptrace(PTRACE_SETREGSET, tid, set, &(struct iovec){(void *)data, size}) == 0;
}
