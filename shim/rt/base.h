/*
 * rt is the runtime that the library uses in place of libc, whose functions may be hooked, may not
 * be initialized yet, and are mostly unsafe in a signal handler. sys.h and file.h wrap system
 * calls, pool.h allocates, text.h formats, lock.h locks, and assert.h checks invariants.
 *
 * This header has the macros and the small arithmetic that every folder needs.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define pms_likely(x) __builtin_expect(!!(x), 1)
#define pms_unlikely(x) __builtin_expect(!!(x), 0)

#define PMS_COUNT(array) (sizeof(array) / sizeof(*(array)))
#define PMS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PMS_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PMS_KIB ((size_t)1024)
#define PMS_MIB (1024 * PMS_KIB)
#define PMS_PATH_MAX 4096
#define PMS_NS_PER_SECOND 1000000000ULL

#define PMS_EXPORT __attribute__((visibility("default")))
#define PMS_HIDDEN __attribute__((visibility("hidden")))
#define PMS_INLINE static inline __attribute__((always_inline))
#define PMS_NOINLINE __attribute__((noinline))
#define PMS_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define PMS_TLS __thread __attribute__((tls_model("initial-exec")))

/* A compiler barrier: it orders memory accesses for a signal handler on the same thread. */
#define pms_barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define pms_load(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define pms_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define pms_publish(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

/* For both of these, `to` is a power of two. */
PMS_INLINE uint64_t pms_round_down(uint64_t value, uint64_t to)
{
	return value & ~(to - 1);
}

PMS_INLINE uint64_t pms_round_up(uint64_t value, uint64_t to)
{
	return pms_round_down(value + to - 1, to);
}

/* Whether start <= value < start + size. */
PMS_INLINE bool pms_within(uint64_t value, uint64_t start, uint64_t size)
{
	return value - start < size;
}

/* Chooses without a branch, so that the same instructions run either way. */
PMS_INLINE uint64_t pms_select(bool condition, uint64_t if_true, uint64_t if_false)
{
	uint64_t mask = -(uint64_t)condition;

	/* Hide the mask from the compiler, which could otherwise make this a branch again. */
	__asm__("" : "+r"(mask));
	return ((if_true ^ if_false) & mask) ^ if_false;
}

/* The next state of a linear congruential generator. Use its upper bits: the lower ones repeat. */
PMS_INLINE uint64_t pms_random_after(uint64_t state)
{
	return state * 6364136223846793005ULL + 1442695040888963407ULL;
}

/* Fibonacci hashing, to 32 bits. */
PMS_INLINE uint64_t pms_hash(uint64_t value)
{
	return value * 0x9e3779b97f4a7c15ULL >> 32;
}
