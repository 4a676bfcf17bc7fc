/* The cells of the terminal's main table, for the table of columns. Each returns allocated text, or
 * NULL for a blank, and notes in the page any mark that the legend must explain. */
#pragma once

#include "render/record.h"

char *name_cell(const struct record *record);
char *module_cell(const struct record *record);
char *calls_cell(const struct record *record);
char *call_rate_cell(const struct record *record);
char *self_cell(const struct record *record);
char *error_cell(const struct record *record);
char *share_cell(const struct record *record);
char *total_cell(const struct record *record);
char *per_call_cell(const struct record *record);
char *per_item_cell(const struct record *record);
char *item_rate_cell(const struct record *record);
char *items_cell(const struct record *record);
char *batch_cell(const struct record *record);
char *idle_cell(const struct record *record);
char *idle_time_cell(const struct record *record);
char *open_cell(const struct record *record);
char *open_time_cell(const struct record *record);
char *untimed_cell(const struct record *record);
char *unread_cell(const struct record *record);
char *covered_cell(const struct record *record);
char *median_cell(const struct record *record);
char *p99_cell(const struct record *record);
char *longest_cell(const struct record *record);

/* Whether the line's calls were sampled. A mean over them is then an estimate, as a sum is. */
bool record_is_sampled(const struct record *record);
