/* 'pmshim report --slow': the traces of slow calls. */
#pragma once

#include "model/traces.h"
#include "render/render.h"

/* Where the slow calls' extra time is, and then a tree for each. */
void render_slow(const struct view *view, const struct profile *profile);
void render_slow_csv(const struct view *view, const struct profile *profile);
void render_slow_json(const struct view *view, const struct profile *profile);
/* How many calls were slow, and where their extra time is. */
void print_tails(const struct view *view, const struct profile *profile);
/* Says so if the trace lacks some of the calls that were inside it. */
void print_unlisted(const struct view *view, const struct trace *trace);
/* For the summary: how many calls were slow, if traces were asked for. */
void print_slow_count(const struct view *view, const struct profile *profile);

/* Whether the slow call's name passes the view's filter. */
bool view_lists_trace(const struct view *view, const struct trace *trace);
/* "handle:17 took 40.2 ms, from 2026-01-05 14:02:11.123 UTC, in pid 4711, tid 4712". Allocated. */
char *trace_title(const struct profile *profile, const struct trace *trace);
