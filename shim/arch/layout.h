/*
 * What the trampolines know of the probes' data. probe/layout.c checks every offset, so a change to
 * one of these structs that moves a field does not compile until the number here is changed too.
 */
#pragma once

/* The readers: how a thread takes its readings. */
#define PMS_READER_NONE 0    /* it takes none, and only counts */
#define PMS_READER_GENERAL 1 /* any clock and any events */
#define PMS_READER_CLOCK 2   /* the CPU's ticks alone */
#define PMS_READER_CACHED 3  /* those, and one to four counters through the page cache */
/* The same, but it first checks that the group is on the PMU, where a stale counter may fault. */
#define PMS_READER_CHECKED 7
#define PMS_READERS 11

/* From one open call to the next, under the clock reader and under a cached one. */
#define PMS_CALL_SIZE_CLOCK 80
#define PMS_CALL_SIZE_CACHED 144

/* In place of a row, from pms_fast_find_row(). */
#define PMS_ONLY_COUNTED 1

/* Offsets */
#define PMS_AT_THREAD_ENTRY_EPOCH 0
#define PMS_AT_THREAD_RETURN_EPOCH 8
#define PMS_AT_THREAD_TIMED_SLOTS 16
#define PMS_AT_THREAD_STOPPED 20
#define PMS_AT_THREAD_GUARD 24
#define PMS_AT_THREAD_SLOTS 32
#define PMS_AT_THREAD_SLOT_COUNT 48
#define PMS_AT_THREAD_READER_START 56
#define PMS_AT_THREAD_READER_STOP 64
#define PMS_AT_THREAD_READER_STOP_KIND 72
#define PMS_AT_THREAD_READER 76
#define PMS_AT_THREAD_TOP 80
#define PMS_AT_THREAD_LIMIT 88
#define PMS_AT_THREAD_CALL_SIZE 104
#define PMS_AT_THREAD_WINDOW_LOW 112
#define PMS_AT_THREAD_WINDOW_READABLE 120
#define PMS_AT_THREAD_WINDOW_ORPHANS_SEEN 128
#define PMS_AT_THREAD_HARDWARE_OFFSET 160
#define PMS_AT_THREAD_LOCKS 184
#define PMS_AT_THREAD_SELECTORS 188
#define PMS_AT_THREAD_PAGES 208
#define PMS_AT_THREAD_COUNTED_COUNTDOWN 264
#define PMS_AT_THREAD_PENDING_CALLS 288
#define PMS_AT_THREAD_COSTS 296
#define PMS_AT_THREAD_COLUMNS 304
#define PMS_AT_THREAD_BIASES 312
#define PMS_AT_THREAD_READING 712
#define PMS_AT_PROBE_RESUME 0
#define PMS_AT_PROBE_SLOT 8
#define PMS_AT_PROBE_MEASURED_SLOT 12
#define PMS_AT_PROBE_CALL_TRAITS 16
#define PMS_AT_PROBE_ACTION 32
#define PMS_AT_CALL_FRAME 8
#define PMS_AT_CALL_TRAITS 16
#define PMS_AT_CALL_ROW 24
#define PMS_AT_CALL_CHILDREN 32
#define PMS_AT_CALL_DESCENDANTS 40
#define PMS_AT_CALL_COLUMNS 64
#define PMS_AT_ROW_SEQUENCE 40
#define PMS_AT_ROW_NESTING 44
#define PMS_AT_ROW_ENTERED 48
#define PMS_AT_ROW_CALLS 56
#define PMS_AT_LANE_MEASURED 0
#define PMS_AT_LANE_CHILDREN 24
#define PMS_AT_LANE_DESCENDANTS 32
#define PMS_AT_LANE_COVERED 40
#define PMS_AT_LANE_CELLS 48
#define PMS_AT_COSTS_SECOND_PLACE 1800
#define PMS_AT_PAGE_LOCK 8
#define PMS_AT_PAGE_INDEX 12
#define PMS_AT_PROCESS_ORPHANS 64
#define PMS_AT_COMMANDS 64
