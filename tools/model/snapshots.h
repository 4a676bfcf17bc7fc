/*
 * Snapshots of one process are one process: their threads are the same threads, and their durations
 * add up. The time of open calls does not: a call that was open in an earlier snapshot is in a
 * later one too, either still open or ended. So only the latest snapshot's open time is kept.
 */
#pragma once

#include "model/profile.h"

/* Call it for each report before its rows. Takes the open time of its earlier snapshots back. */
void snapshots_begin(struct profile *profile, const struct process *report);
/* Finds or adds the thread, which stands for `model.count` threads in the report. `report` is NULL
 * for the sum of many reports' threads. */
struct thread *snapshots_thread(struct profile *profile, struct process *report,
				struct thread model);
/* Adds the time to the row, unless a later snapshot of its process has been loaded. */
void snapshots_add_open_time(const struct process *report, const struct thread *thread,
			     struct row *row, struct open_time time);
