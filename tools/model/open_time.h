/*
 * The time of open calls is a level, not a sum. When several snapshots of one process are loaded, a
 * call that was open in an earlier one is in a later one too, either still open or ended. So only
 * the latest snapshot's open time is kept.
 */
#pragma once

#include "model/profile.h"

/* Call it for each process before its rows. Takes the open time of its earlier snapshots back. */
void open_time_begin(struct profile *profile, const struct process *process);
/* Adds the time to a row of `thread`, which is a key for profile_thread(), unless a later snapshot
 * of its process has been loaded. */
void open_time_add(struct profile *profile, const struct thread *thread, const struct node *node,
		   struct open_time time);
