/*
 * Carries the copies of the program's seccomp filters across exec, as the kernel does the filters.
 * A launcher's allow-list would otherwise kill the new program for the library's start-up. They go
 * in a memory file, on a descriptor with a fixed number, and only if they forbid a call of that
 * start-up.
 */
#pragma once

/*
 * Call this, with signals blocked, whenever this thread's filters change, and before they are in
 * force.
 */
void pms_inherit_pass_on(void);
/* Context: setup, before any system call. It makes only those that the loader has just made. */
void pms_inherit_take(void);
