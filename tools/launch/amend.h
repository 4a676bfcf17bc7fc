/* Adds the system-wide counts of a run to one of its reports. */
#pragma once

#include "machine/system.h"

/* Amends the report of process `pid`, or else the first. The file is replaced atomically. */
void amend_first_report(char **paths, size_t count, int pid, const struct system_counts *counts);
