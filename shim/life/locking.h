/*
 * mlockall() locks the program's memory, and not the library's. The kernel would count the library
 * against RLIMIT_MEMLOCK, so that the call could fail, or leave the program less for its threads.
 */
#pragma once

/* Stands in for mlockall(flags), and calls `real` once. */
int pms_locking_lock_all(int (*real)(int), int flags);
