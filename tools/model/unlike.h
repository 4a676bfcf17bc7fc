/* Notices when a profile sums runs that did not measure the same thing. */
#pragma once

#include "model/profile.h"

/* Prints one line for each kind of difference. */
void warn_of_unlike_runs(const struct profile *profile);
