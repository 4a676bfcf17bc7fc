#include "rt/text.h"

struct pms_text pms_text_over(char *buffer, size_t size)
{
	buffer[0] = '\0';
	return (struct pms_text){.data = buffer, .size = size};
}

void pms_text_put(struct pms_text *text, const char *bytes, size_t length)
{
	size_t room = text->size - 1 - text->length;

	if (length > room) {
		length = room;
		text->cut = true;
	}
	memcpy(text->data + text->length, bytes, length);
	text->length += length;
	text->data[text->length] = '\0';
}

static void put_number(struct pms_text *text, uint64_t value, unsigned base, size_t width)
{
	char digits[20];
	size_t at = sizeof(digits);

	do {
		digits[--at] = "0123456789abcdef"[value % base];
		value /= base;
	} while (at && (value || sizeof(digits) - at < width));
	pms_text_put(text, digits + at, sizeof(digits) - at);
}

static void put_signed(struct pms_text *text, int64_t value, size_t width)
{
	if (value < 0)
		pms_text_put(text, "-", 1);
	put_number(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, width);
}

void pms_text_vadd(struct pms_text *text, const char *format, va_list arguments)
{
	for (const char *mark; (mark = strchr(format, '%')); format++) {
		size_t width = 0, limit = SIZE_MAX;
		bool wide = false;

		pms_text_put(text, format, mark - format);
		for (format = mark + 1; pms_is_digit(*format); format++)
			width = width * 10 + (*format - '0');
		if (*format == '.') {
			limit = va_arg(arguments, int);
			format += 2;
		}
		for (; *format == 'l' || *format == 'z'; format++)
			wide = true;

		if (*format == 's') {
			const char *string = va_arg(arguments, const char *);
			size_t length = 0;

			while (length < limit && string[length])
				length++;
			pms_text_put(text, string, length);
		} else if (*format == 'c') {
			pms_text_put(text, &(char){(char)va_arg(arguments, int)}, 1);
		} else if (*format == 'd') {
			put_signed(text, wide ? va_arg(arguments, long) : va_arg(arguments, int),
				   width);
		} else if (*format == 'u' || *format == 'x') {
			uint64_t value = wide ? va_arg(arguments, unsigned long)
					      : va_arg(arguments, unsigned);

			put_number(text, value, *format == 'u' ? 10 : 16, width);
		} else {
			pms_text_put(text, format, 1);
		}
	}
	pms_text_put(text, format, strlen(format));
}

void pms_text_add(struct pms_text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	pms_text_vadd(text, format, arguments);
	va_end(arguments);
}

bool pms_format(char *buffer, size_t size, const char *format, ...)
{
	struct pms_text text = pms_text_over(buffer, size);
	va_list arguments;

	va_start(arguments, format);
	pms_text_vadd(&text, format, arguments);
	va_end(arguments);
	return !text.cut;
}

size_t pms_utf8_length(const char *text)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t point = bytes[0] & (0xff >> (length + 1));

	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (bytes[i] & 0x3f);
	}
	if (point < smallest[length] || point > 0x10ffff || pms_within(point, 0xd800, 0x800))
		return 0;
	return length;
}

void pms_text_add_printable(struct pms_text *text, const char *from)
{
	while (*from) {
		uint8_t first = *from;
		size_t length = pms_utf8_length(from);
		bool control = first < ' ' || first == 0x7f ||
			       (length == 2 && first == 0xc2 && (uint8_t)from[1] < 0xa0);

		if (length && !control) {
			pms_text_put(text, from, length);
			from += length;
		} else {
			pms_text_add(text, "\\x%02x", first);
			from++;
		}
	}
}

void pms_text_add_hex(struct pms_text *text, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size && !text->cut; i++)
		put_number(text, bytes[i], 16, 2);
}

const char *pms_parse_number(const char *text, unsigned base, uint64_t *value)
{
	const char *start = text;

	for (*value = 0;; text++) {
		char c = pms_lower(*text);
		unsigned digit = c >= 'a' ? c - 'a' + 10U : pms_is_digit(c) ? c - '0' + 0U : base;

		if (digit >= base)
			return text == start ? NULL : text;
		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return NULL;
	}
}

char *pms_trim(char *text)
{
	size_t length;

	while (pms_is_space(*text))
		text++;
	for (length = strlen(text); length && pms_is_space(text[length - 1]);)
		text[--length] = '\0';
	return text;
}

bool pms_equal_nocase(const char *a, const char *b)
{
	for (; pms_lower(*a) == pms_lower(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

const char *pms_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
