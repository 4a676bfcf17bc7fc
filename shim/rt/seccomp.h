/*
 * The seccomp filters that the program has installed since the start. Every system call of the
 * library is first put to a copy of each filter of its thread, and is not made unless they all
 * allow it. So a filter never kills the process, or signals it, for something that the library did.
 *
 * A filter is the installing thread's, and is inherited by the threads that it goes on to create.
 * The library is not told who creates a thread, so one that it first meets later is taken to have
 * every filter under which a thread can be created.
 *
 * Context: any, unless noted.
 */
#pragma once

#include "arch/arch.h"
#include "rt/bpf.h"

#define PMS_SECCOMP_NUMBERS 1024

/* The arguments of a call, of which those that are left out are 0. */
#define PMS_SECCOMP_CALL(number, ...) (number), ((const long[6]){__VA_ARGS__})

/* Bit n is set if any filter could refuse call n. The other calls are made with no check. */
extern PMS_HIDDEN uint64_t pms_seccomp_restricted[PMS_SECCOMP_NUMBERS / 64];

PMS_INLINE bool pms_seccomp_restricts(unsigned long number)
{
	return pms_acquire(&pms_seccomp_restricted[number % PMS_SECCOMP_NUMBERS / 64]) >>
		       number % 64 &
	       1;
}

long pms_seccomp_call_if_allowed(long number, long a, long b, long c, long d, long e, long f);

/* Makes the system call, or returns -EPERM if a filter of this thread would not allow it. */
PMS_INLINE long pms_seccomp_call(long number, long a, long b, long c, long d, long e, long f)
{
	if (pms_unlikely(pms_seccomp_restricts(number)))
		return pms_seccomp_call_if_allowed(number, a, b, c, d, e, f);
	return pms_arch_syscall(number, a, b, c, d, e, f);
}

/* How many calls have been refused to this thread. */
unsigned pms_seccomp_refusals(void);

/* Whether a call is allowed by the filters of one of these scopes. */
enum pms_seccomp_scope {
	PMS_SECCOMP_IN_FORCE, /* for this thread */
	PMS_SECCOMP_OWN,      /* those, and one that the thread is about to install */
	PMS_SECCOMP_ALL,      /* those of every thread */
};

bool pms_seccomp_ask(enum pms_seccomp_scope scope, long number, const long *arguments);
#define pms_seccomp_allows(...)                                                                    \
	pms_seccomp_ask(PMS_SECCOMP_IN_FORCE, PMS_SECCOMP_CALL(__VA_ARGS__, 0))
#define pms_seccomp_will_allow(...)                                                                \
	pms_seccomp_ask(PMS_SECCOMP_OWN, PMS_SECCOMP_CALL(__VA_ARGS__, 0))
#define pms_seccomp_all_allow(...)                                                                 \
	pms_seccomp_ask(PMS_SECCOMP_ALL, PMS_SECCOMP_CALL(__VA_ARGS__, 0))

/* Whether the program has ever set out to install a filter. */
bool pms_seccomp_is_used(void);
/* Records that this thread exists, and so does not inherit the filters that come later. */
void pms_seccomp_meet_thread(void);
/* In a vfork child that has installed a filter, its pid. Otherwise 0. */
int pms_seccomp_borrower(void);

/* The code of one of the filters of PMS_SECCOMP_OWN, counting from 0, or NULL after the last. */
const struct sock_filter *pms_seccomp_own_filter(unsigned index, size_t *length);

/* A filter that is about to be installed. */
struct pms_seccomp_change {
	const struct sock_filter *code;
	size_t length;
	bool for_all_threads; /* SECCOMP_FILTER_FLAG_TSYNC */
	bool has_listener;    /* SECCOMP_FILTER_FLAG_NEW_LISTENER */
	int borrower;	      /* the pid of the vfork child that installs it, or 0 */
	/* Set by pms_seccomp_add(). */
	unsigned slot;
	uint64_t had, synced;
};

/* The filter that has the effect of SECCOMP_MODE_STRICT. */
struct pms_seccomp_change pms_seccomp_strict(void);

/*
 * The steps of a change, in order. The caller lets one thread at a time into the first.
 *
 *   add      copies the filter with `allocate`, unless that is NULL. It is not yet in force
 *   spread   holds the other threads to it, if it is for all of them
 *   enforce  holds this thread to it. The program's call follows
 *   finish   takes it all back, unless that call installed the filter
 */
void pms_seccomp_add(struct pms_seccomp_change *change, void *(*allocate)(size_t size));
void pms_seccomp_spread(struct pms_seccomp_change *change);
void pms_seccomp_enforce(void);
void pms_seccomp_finish(const struct pms_seccomp_change *change, bool is_installed);
/* Whether a filter for all threads is between `spread` and `enforce`, and so not yet installed. */
bool pms_seccomp_is_spreading(void);
