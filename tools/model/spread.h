/* How each callee's self time varies over processes, and the summing of threads that would lose it.
 */
#pragma once

#include "model/profile.h"

/* Past PROFILE_PROCESSES_APART, sums the threads that are still apart, after noting their spreads.
 */
void spread_fold_if_many(struct profile *profile);
/* Completes the spreads. No report may be added afterwards. */
void spread_finish(struct profile *profile);
