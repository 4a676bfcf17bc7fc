/* Numbers for people. Each result is allocated. */
#pragma once

#include <stdint.h>

/* Exact, in groups of three digits. */
char *format_count(uint64_t count);
/* Three significant digits, with k, M, G or T. */
char *format_amount(double amount);
/* Three significant digits, with ns, us, ms or s. */
char *format_time(double nanoseconds);
