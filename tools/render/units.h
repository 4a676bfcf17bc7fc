/* Formats numbers for tables. Each result is allocated. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Exact, in groups of three digits. */
char *format_count(uint64_t count);
/* As "%.*f%s" would, for up to 3 decimals, but much faster. */
char *format_fixed(double value, int decimals, const char *unit);
/* Three significant digits, with k, M, G or T. */
char *format_amount(double amount);
/* Three significant digits, with ns, us, ms or s. */
char *format_time(double nanoseconds);
/* Nanoseconds since 1970, as the local date and time to the millisecond. */
char *format_moment(uint64_t nanoseconds);
/* The sizes from that power of two to the next, such as 8-15. */
char *format_batch(size_t power);
