/* The values, for CSV and JSON, of the columns that only time has: open calls, untimed calls and
 * estimates. docs/formats.md defines them. */
#pragma once

#include "render/record.h"

struct column;

struct value open_self_value(const struct record *record, const struct column *column);
struct value open_total_value(const struct record *record, const struct column *column);
struct value untimed_value(const struct record *record, const struct column *column);
struct value self_estimate_value(const struct record *record, const struct column *column);
struct value total_estimate_value(const struct record *record, const struct column *column);
struct value self_error_value(const struct record *record, const struct column *column);
struct value in_skipped_value(const struct record *record, const struct column *column);
struct value call_noise_value(const struct record *record, const struct column *column);
