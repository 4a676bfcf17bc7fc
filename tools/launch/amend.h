/* Adds the system-wide counts of a run to one of its reports. */
#pragma once

#include "machine/system.h"

/* Chooses that of the command's own process, or else the first. It is replaced whole or not at all.
 */
void amend_first_report(char **paths, size_t count, int pid, const struct system_counts *counts);
