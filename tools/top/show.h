/* The text of a frame, which is the same on a screen and in a pipe. */
#pragma once

#include "render/render.h"
#include "top/watch.h"

/* The process, its bundle, the interval and the state. Allocated, and printable. */
char *frame_heading(const struct frame *frame);
/* Prints the tables, and the remarks on this interval. */
void frame_print(const struct frame *frame, const struct view *view);
/* Prints what holds for every interval: unsupported events, and the library's notes. */
void frame_print_notes(const struct frame *frame, const struct view *view);
/* Returns false, after printing an error, if the frame lacks that sort key, which may be NULL. */
bool frame_can_sort(const struct frame *frame, const char *key);
/* Lists the processes that can be watched. */
void print_candidates(const struct view *view);
