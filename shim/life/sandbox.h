/*
 * Prepares for the system calls with which a program confines itself: a seccomp filter, another
 * root, user or namespace, a limit of zero, or no clock. What the library will need afterwards is
 * taken while it can be had. The wrappers of libc's functions, and that of syscall(), all come
 * here.
 *
 * Context: the program's call. None of this changes errno.
 */
#pragma once

#include "rt/seccomp.h"

/* A system call of the program's. */
struct pms_sandbox_call {
	long number, arguments[6];
	/* Set by pms_sandbox_before(). */
	bool loses_rights, forks;
	struct pms_seccomp_change filter;
};

/* Whether a call with this number can concern the next two. They take any call. */
bool pms_sandbox_watches(long number);
void pms_sandbox_before(struct pms_sandbox_call *call);
/* `result` is as libc returns it. */
void pms_sandbox_after(const struct pms_sandbox_call *call, long result);
/* Call this in a child that clone() has just made with these flags, and with memory of its own. */
void pms_sandbox_in_child(long flags);
