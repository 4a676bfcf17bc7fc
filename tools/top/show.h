/* The text of a frame, which is the same on a screen and in a pipe. */
#pragma once

#include "render/render.h"
#include "top/watch.h"

/* The process, its bundle, the interval and the state. Allocated, and printable. */
char *frame_heading(const struct frame *frame);
/* The tables, and what has to be known of this interval. */
void frame_print(const struct frame *frame, const struct view *view);
/* What holds for every interval: events that are not supported, and the library's notes. */
void frame_print_notes(const struct frame *frame, const struct view *view);
/* False after one line, if its table has no such column. The key may be NULL. */
bool frame_can_sort(const struct frame *frame, const char *key);
/* The processes that can be watched. */
void print_candidates(const struct view *view);
