/* The library's side of the spool: see spool_layout.h. Context: signal, with signals blocked. */
#pragma once

#include "rt/base.h"

/*
 * Maps up to `size` bytes of the run's spool, unless that has been done. Children inherit it. Needs
 * the ending lock.
 */
void pms_spool_open(uint64_t run, size_t size);
bool pms_spool_is_open(void);
/* Copies this process's report to the spool. Returns 0 or -errno. Needs the ending lock. */
int pms_spool_write(bool is_not_the_first);
/* Tells the tool of a forked child that cannot be measured at all. */
void pms_spool_count_unmeasured(void);
