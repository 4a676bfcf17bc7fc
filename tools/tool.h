/* What every part of the tool uses: messages, memory, and text that is safe on a terminal. */
#pragma once

#include <signal.h>
#include <time.h>

#include "rt/base.h"

enum { STATUS_BAD_INPUT = 2, STATUS_RUN_FAILED = 125, STATUS_CANNOT_EXECUTE, STATUS_NOT_FOUND };

/* Prints an error or warning on stderr, as one line with a subject, a cause and a next step. */
PMS_PRINTF(1) void complain(const char *format, ...);
/* The same, for a parser of settings. */
void complain_line(const char *line);
/* Gives later complaints to `take` instead of printing them; with NULL, prints them again. */
void divert_complaints(void (*take)(void *context, const char *line), void *context);
/* One line on stdout, made printable. */
PMS_PRINTF(1) void print_line(const char *format, ...);

/* On a terminal, once the work has lasted a while, keeps a line on stderr up to date. */
void show_progress(const char *things, size_t done, size_t count);
void end_progress(void);

/* These exit when memory runs out. */
void *checked(void *pointer);
PMS_PRINTF(1) char *format_text(const char *format, ...);
/* *text may be NULL. */
PMS_PRINTF(2) void append_text(char **text, const char *format, ...);
/* Makes an array at least `wanted` long, with zeros in the new elements. */
#define LENGTHEN(array, count, wanted)                                                             \
	((array) = lengthen(array, &(count), wanted, sizeof(*(array))))
void *lengthen(void *array, size_t *count, size_t wanted, size_t size);
/* A copy with control characters and invalid UTF-8 spelled as \xNN. */
char *printable(const char *text);

/* The number of words before the NULL, as in an environment or a command. */
size_t count_words(char *const *words);
bool is_same_file(const char *one, const char *other);
/* Blocks the signals with which a user ends a command, and returns them for sigtimedwait(). */
sigset_t block_stop_signals(void);

#define MAYBE_UNUSED __attribute__((unused))

/* For comparators: -1, 0 or 1. */
#define ASCENDING(a, b) (((a) > (b)) - ((a) < (b)))

/* A saturating addition. Returns false if it overflowed. */
static inline bool add_count(uint64_t *sum, uint64_t more)
{
	if (!__builtin_add_overflow(*sum, more, sum))
		return true;
	*sum = UINT64_MAX;
	return false;
}

/* Rounds to the nearest uint64_t. */
static inline uint64_t to_count(double value)
{
	return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)(value + 0.5) : 0;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){(time_t)(ns / PMS_NS_PER_SECOND), (long)(ns % PMS_NS_PER_SECOND)};
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
