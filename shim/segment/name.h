/* A segment is the file in which a process keeps its arena: pmshim.PID.START.UNIQUE. */
#pragma once

#include "rt/base.h"

#define PMS_SEGMENT_DIRECTORY "/dev/shm"
#define PMS_SEGMENT_PREFIX "pmshim."

/* A field of /proc/PID/stat, counted from 1 as proc(5) does, or 0. A pid of 0 is this process. */
uint64_t pms_segment_process_field(int pid, int field);

/* The inode of this process's pid namespace, or 0. */
uint64_t pms_segment_pid_namespace(void);

/* A process's start time. With the pid, it identifies the process even if pids are reused. */
static inline uint64_t pms_segment_start_ticks(int pid)
{
	return pms_segment_process_field(pid, 22);
}
