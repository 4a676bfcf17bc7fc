#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "rt/sys.h"
#include "rt/text.h"

#define PROGRESS_DELAY_NS (PMS_NS_PER_SECOND / 2)
#define PROGRESS_PERIOD_NS (PMS_NS_PER_SECOND / 10)

static int progress_width;
static struct diversion {
	void (*take)(void *context, const char *line);
	void *context;
} diversion;

void *checked(void *pointer)
{
	if (!pointer) {
		fputs("pmshim: out of memory; raise 'ulimit -v', free some memory, or give fewer reports at a time\n",
		      stderr);
		exit(STATUS_BAD_INPUT);
	}
	return pointer;
}

static char *format_list(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = format_list(format, arguments);
	va_end(arguments);
	return text;
}

void append_text(char **text, const char *format, ...)
{
	size_t length = *text ? strlen(*text) : 0;
	va_list arguments;
	char *more;

	va_start(arguments, format);
	more = format_list(format, arguments);
	va_end(arguments);
	*text = checked(realloc(*text, length + strlen(more) + 1));
	memcpy(*text + length, more, strlen(more) + 1);
	free(more);
}

void *lengthen(void *array, size_t *count, size_t wanted, size_t size)
{
	if (wanted <= *count)
		return array;
	array = checked(reallocarray(array, wanted, size));
	memset((char *)array + *count * size, 0, (wanted - *count) * size);
	*count = wanted;
	return array;
}

size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words[count])
		count++;
	return count;
}

bool is_same_file(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

sigset_t block_stop_signals(void)
{
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGHUP);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	return stops;
}

void show_progress(const char *things, size_t done, size_t count)
{
	static uint64_t due;
	uint64_t now = pms_sys_clock_ns(CLOCK_MONOTONIC);

	if (!done)
		due = now + PROGRESS_DELAY_NS;
	if (now < due || !isatty(STDERR_FILENO))
		return;
	due = now + PROGRESS_PERIOD_NS;
	progress_width = fprintf(stderr, "\rpmshim: %zu of %zu %s", done, count, things);
}

void end_progress(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width - 1, "");
	progress_width = 0;
}

char *printable(const char *text)
{
	size_t size = strlen("\\xNN") * strlen(text) + 1;
	struct pms_text safe = pms_text_over(checked(malloc(size)), size);

	pms_text_add_printable(&safe, text);
	return safe.data;
}

static char *format_printable(const char *format, va_list arguments)
{
	char *text = format_list(format, arguments), *safe = printable(text);

	free(text);
	return safe;
}

void complain(const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	line = format_printable(format, arguments);
	va_end(arguments);
	end_progress();
	if (diversion.take)
		diversion.take(diversion.context, line);
	else
		fprintf(stderr, "pmshim: %s\n", line);
	free(line);
}

void divert_complaints(void (*take)(void *context, const char *line), void *context)
{
	diversion = (struct diversion){take, context};
}

void complain_line(const char *line)
{
	complain("%s", line);
}

void print_line(const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	line = format_printable(format, arguments);
	va_end(arguments);
	puts(line);
	free(line);
}
