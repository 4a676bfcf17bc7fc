/* Checks what arch/layout.h tells the trampolines. It has no code. */
#include "arch/layout.h"

#include "probe/probe.h"
#include "thread/state.h"

#define CHECK(type, field, offset) _Static_assert(offsetof(struct type, field) == (offset), #offset)

CHECK(pms_thread, mode.entry_epoch, PMS_AT_THREAD_ENTRY_EPOCH);
CHECK(pms_thread, mode.return_epoch, PMS_AT_THREAD_RETURN_EPOCH);
CHECK(pms_thread, mode.timed_slots, PMS_AT_THREAD_TIMED_SLOTS);
CHECK(pms_thread, mode.stopped, PMS_AT_THREAD_STOPPED);
CHECK(pms_thread, guard, PMS_AT_THREAD_GUARD);
CHECK(pms_thread, index.slots, PMS_AT_THREAD_SLOTS);
CHECK(pms_thread, index.slot_count, PMS_AT_THREAD_SLOT_COUNT);
CHECK(pms_thread, reader.code.start, PMS_AT_THREAD_READER_START);
CHECK(pms_thread, reader.code.stop, PMS_AT_THREAD_READER_STOP);
CHECK(pms_thread, reader.stop_kind, PMS_AT_THREAD_READER_STOP_KIND);
CHECK(pms_thread, reader.kind, PMS_AT_THREAD_READER);
CHECK(pms_thread, calls.top, PMS_AT_THREAD_TOP);
CHECK(pms_thread, calls.limit, PMS_AT_THREAD_LIMIT);
CHECK(pms_thread, calls.call_size, PMS_AT_THREAD_CALL_SIZE);
CHECK(pms_thread, window.low, PMS_AT_THREAD_WINDOW_LOW);
CHECK(pms_thread, window.readable, PMS_AT_THREAD_WINDOW_READABLE);
CHECK(pms_thread, window.orphans_seen, PMS_AT_THREAD_WINDOW_ORPHANS_SEEN);
CHECK(pms_thread, shape.hardware_offset, PMS_AT_THREAD_HARDWARE_OFFSET);
CHECK(pms_thread, page_cache.locks, PMS_AT_THREAD_LOCKS);
CHECK(pms_thread, page_cache.selectors, PMS_AT_THREAD_SELECTORS);
CHECK(pms_thread, page_cache.pages, PMS_AT_THREAD_PAGES);
CHECK(pms_thread, sampler.counted_countdown, PMS_AT_THREAD_COUNTED_COUNTDOWN);
CHECK(pms_thread, overhead.pending_calls, PMS_AT_THREAD_PENDING_CALLS);
CHECK(pms_thread, overhead.of, PMS_AT_THREAD_BIASES);
CHECK(pms_thread, reading, PMS_AT_THREAD_READING);
CHECK(pms_probe, resume, PMS_AT_PROBE_RESUME);
CHECK(pms_probe, slot, PMS_AT_PROBE_SLOT);
CHECK(pms_probe, measured_slot, PMS_AT_PROBE_MEASURED_SLOT);
CHECK(pms_probe, call_traits, PMS_AT_PROBE_CALL_TRAITS);
CHECK(pms_probe, action, PMS_AT_PROBE_ACTION);
CHECK(pms_call, frame, PMS_AT_CALL_FRAME);
CHECK(pms_call, traits, PMS_AT_CALL_TRAITS);
CHECK(pms_call, row, PMS_AT_CALL_ROW);
CHECK(pms_call, children, PMS_AT_CALL_CHILDREN);
CHECK(pms_call, descendants, PMS_AT_CALL_DESCENDANTS);
CHECK(pms_call, columns, PMS_AT_CALL_COLUMNS);
CHECK(pms_row, sequence, PMS_AT_ROW_SEQUENCE);
CHECK(pms_row, nesting, PMS_AT_ROW_NESTING);
CHECK(pms_row, entered, PMS_AT_ROW_ENTERED);
CHECK(pms_row, calls, PMS_AT_ROW_CALLS);
CHECK(pms_lane_sums, measured, PMS_AT_LANE_MEASURED);
CHECK(pms_lane_sums, children, PMS_AT_LANE_CHILDREN);
CHECK(pms_lane_sums, descendants, PMS_AT_LANE_DESCENDANTS);
CHECK(pms_lane_sums, covered, PMS_AT_LANE_COVERED);
CHECK(pms_lane_sums, cells, PMS_AT_LANE_CELLS);
CHECK(perf_event_mmap_page, lock, PMS_AT_PAGE_LOCK);
CHECK(perf_event_mmap_page, index, PMS_AT_PAGE_INDEX);
CHECK(pms_process, orphans, PMS_AT_PROCESS_ORPHANS);
CHECK(pms_control, commands, PMS_AT_COMMANDS);
CHECK(pms_process, epoch, 0);
CHECK(pms_call, return_address, 0);
CHECK(pms_call, columns[1], PMS_CALL_SIZE_CLOCK);
CHECK(pms_call, columns[1 + PMS_CACHED_MAX], PMS_CALL_SIZE_CACHED);
CHECK(pms_overhead, of[1].bias, offsetof(struct pms_overhead, of) + 16);
CHECK(pms_lane_sums, cells[0].total, PMS_AT_LANE_CELLS + 8);
_Static_assert(PMS_READER_CHECKED == PMS_READER_CACHED + PMS_CACHED_MAX &&
		       PMS_READERS == PMS_READER_CHECKED + PMS_CACHED_MAX,
	       "there is a reader for each number of counters");

/* For the step that tries a call site's second place. */
_Static_assert(offsetof(struct pms_thread, overhead.costs) == PMS_AT_THREAD_COSTS &&
		       offsetof(struct pms_thread, overhead.columns) == PMS_AT_THREAD_COLUMNS &&
		       offsetof(struct pms_costs, of[PMS_COST_SECOND_PLACE]) ==
			       PMS_AT_COSTS_SECOND_PLACE &&
		       PMS_COST_FRACTION == 8 && PMS_SITES == 1 << 16,
	       "arch/layout.h is out of date");
