/* The exact values of CSV and JSON, for the table of columns. docs/formats.md defines them. */
#pragma once

#include "render/record.h"

struct value callee_value(const struct record *record);
struct value module_value(const struct record *record);
struct value event_value(const struct record *record);
struct value calls_value(const struct record *record);
struct value measured_value(const struct record *record);
struct value items_value(const struct record *record);
struct value total_value(const struct record *record);
struct value self_value(const struct record *record);
struct value idle_value(const struct record *record);
struct value idle_total_value(const struct record *record);
struct value outer_value(const struct record *record);
struct value open_value(const struct record *record);
struct value noise_value(const struct record *record);
struct value covered_value(const struct record *record);
struct value symbol_value(const struct record *record);
struct value address_value(const struct record *record);
struct value hooked_for_value(const struct record *record);
struct value pid_value(const struct record *record);
struct value tid_value(const struct record *record);
struct value thread_value(const struct record *record);
struct value program_value(const struct record *record);
struct value host_value(const struct record *record);
struct value rank_value(const struct record *record);
struct value path_value(const struct record *record);
struct value median_value(const struct record *record);
struct value p99_value(const struct record *record);
struct value p999_value(const struct record *record);
struct value longest_value(const struct record *record);
struct value reports_value(const struct record *record);
struct value self_min_value(const struct record *record);
struct value self_mean_value(const struct record *record);
struct value self_max_value(const struct record *record);
struct value slowest_value(const struct record *record);
struct value includes_probe_value(const struct record *record);
struct value inlined_value(const struct record *record);
struct value start_value(const struct record *record);
struct value end_value(const struct record *record);
struct value open_self_value(const struct record *record);
struct value open_total_value(const struct record *record);
struct value untimed_value(const struct record *record);
struct value self_estimate_value(const struct record *record);
struct value total_estimate_value(const struct record *record);
struct value self_error_value(const struct record *record);
struct value in_skipped_value(const struct record *record);
struct value call_noise_value(const struct record *record);
