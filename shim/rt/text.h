/* Formatting and small string helpers that need no libc, locale or allocation. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "rt/base.h"

/* A string builder over a fixed buffer, always NUL-terminated. `cut` is set if it overflowed. */
struct pms_text {
	char *data;
	size_t size, length;
	bool cut;
};

struct pms_text pms_text_over(char *buffer, size_t size);
#define PMS_TEXT(array) pms_text_over(array, sizeof(array))

void pms_text_put(struct pms_text *text, const char *bytes, size_t length);
/* Understands %s, %.*s, %c, %%, and d, u and x with a zero-padded width and l or z. */
PMS_PRINTF(2) void pms_text_add(struct pms_text *text, const char *format, ...);
void pms_text_vadd(struct pms_text *text, const char *format, va_list arguments);
/* Like snprintf. Returns false if the result was truncated. */
PMS_PRINTF(3) bool pms_format(char *buffer, size_t size, const char *format, ...);

/* The length of the valid UTF-8 sequence at `text`, or 0. */
size_t pms_utf8_length(const char *text);
/* Appends `from`, with control characters and invalid UTF-8 spelled as \xNN. */
void pms_text_add_printable(struct pms_text *text, const char *from);
/* Appends two hexadecimal digits for each byte. */
void pms_text_add_hex(struct pms_text *text, const uint8_t *bytes, size_t size);

/* Reads a number in base 10 or 16 and returns its end; NULL if there is none or it overflows. */
const char *pms_parse_number(const char *text, unsigned base, uint64_t *value);
/* Cuts white space off both ends, in place. */
char *pms_trim(char *text);
bool pms_equal_nocase(const char *a, const char *b);
const char *pms_base_name(const char *path);

static inline bool pms_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline char pms_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool pms_is_letter(char c)
{
	return pms_lower(c) >= 'a' && pms_lower(c) <= 'z';
}

static inline bool pms_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool pms_is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}
