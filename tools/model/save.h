/* Writes a profile as one merged report, from which the loader makes the same profile. */
#pragma once

#include "model/profile.h"

/* Returns 0 or -errno. */
int save_profile(const struct profile *profile, int fd);
