/*
 * The library's private string functions. libc's may be hooked or intercepted by a sanitizer, and
 * they use vector registers, which a probe does not save. The tool links libc's instead.
 */
#include "rt/base.h"

typedef uint64_t __attribute__((may_alias, aligned(1))) word;

/* Stops the compiler from turning a loop back into a call to the function that it is in. */
#define KEEP_LOOP() __asm__ volatile("")

PMS_HIDDEN void *memcpy(void *to, const void *from, size_t size)
{
	char *out = to;
	const char *in = from;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		*(word *)out = *(const word *)in;
		out += sizeof(word);
		in += sizeof(word);
		KEEP_LOOP();
	}
	while (size--) {
		*out++ = *in++;
		KEEP_LOOP();
	}
	return to;
}

PMS_HIDDEN void *memmove(void *to, const void *from, size_t size)
{
	if (!pms_within((uintptr_t)to, (uintptr_t)from, size))
		return memcpy(to, from, size);
	while (size--) {
		((char *)to)[size] = ((const char *)from)[size];
		KEEP_LOOP();
	}
	return to;
}

PMS_HIDDEN void *memset(void *to, int byte, size_t size)
{
	char *out = to;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		*(word *)out = (uint8_t)byte * 0x0101010101010101ULL;
		out += sizeof(word);
		KEEP_LOOP();
	}
	while (size--) {
		*out++ = (char)byte;
		KEEP_LOOP();
	}
	return to;
}

PMS_HIDDEN int memcmp(const void *left, const void *right, size_t size)
{
	const uint8_t *a = left, *b = right;

	for (size_t i = 0; i < size; i++)
		if (a[i] != b[i])
			return a[i] - b[i];
	return 0;
}

/* clang compiles memcmp() == 0 to a call of bcmp(). */
PMS_HIDDEN int bcmp(const void *left, const void *right, size_t size)
{
	return memcmp(left, right, size);
}

PMS_HIDDEN void *memchr(const void *start, int byte, size_t size)
{
	for (const uint8_t *p = start; size--; p++)
		if (*p == (uint8_t)byte)
			return (void *)p;
	return NULL;
}

PMS_HIDDEN size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length]) {
		length++;
		KEEP_LOOP();
	}
	return length;
}

PMS_HIDDEN int strncmp(const char *a, const char *b, size_t limit)
{
	for (; limit; a++, b++, limit--)
		if (*a != *b || !*a)
			return (uint8_t)*a - (uint8_t)*b;
	return 0;
}

PMS_HIDDEN int strcmp(const char *a, const char *b)
{
	return strncmp(a, b, PTRDIFF_MAX);
}

PMS_HIDDEN char *strchr(const char *text, int c)
{
	for (; *text != (char)c; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

PMS_HIDDEN char *strrchr(const char *text, int c)
{
	const char *last = NULL;

	do
		if (*text == (char)c)
			last = text;
	while (*text++);
	return (char *)last;
}

PMS_HIDDEN char *strstr(const char *text, const char *part)
{
	size_t length = strlen(part);

	for (; *text; text++)
		if (*text == *part && strncmp(text, part, length) == 0)
			return (char *)text;
	return length ? NULL : (char *)text;
}
