#include "tool.h"

#include <stdio.h>
#include <stdlib.h>

#include "rt/text.h"

void *checked(void *pointer)
{
	if (!pointer) {
		fputs("pmshim: out of memory; give fewer reports at a time\n", stderr);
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

char *printable(const char *text)
{
	size_t size = strlen("\\xNN") * strlen(text) + 1;
	struct pms_text safe = pms_text_over(checked(malloc(size)), size);

	pms_text_add_printable(&safe, text);
	return safe.data;
}

void complain(const char *format, ...)
{
	va_list arguments;
	char *line, *safe;

	va_start(arguments, format);
	line = format_list(format, arguments);
	va_end(arguments);
	safe = printable(line);
	fprintf(stderr, "pmshim: %s\n", safe);
	free(safe);
	free(line);
}

void complain_line(const char *line)
{
	complain("%s", line);
}

void print_line(const char *format, ...)
{
	va_list arguments;
	char *line, *safe;

	va_start(arguments, format);
	line = format_list(format, arguments);
	va_end(arguments);
	safe = printable(line);
	puts(safe);
	free(safe);
	free(line);
}
