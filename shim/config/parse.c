#include "config/parse.h"

#include "rt/text.h"

#define COMPLAINTS_MAX 10

void pms_parse_complain(struct pms_parser *parser, const char *format, ...)
{
	char line[768];
	struct pms_text text = PMS_TEXT(line);
	va_list arguments;

	if (++parser->complaints == COMPLAINTS_MAX + 1)
		parser->complain("settings: there are more mistakes; mend those above to see them");
	if (parser->complaints > COMPLAINTS_MAX)
		return;
	va_start(arguments, format);
	pms_text_vadd(&text, format, arguments);
	va_end(arguments);
	parser->complain(line);
}

const char *pms_parse_format(struct pms_parser *parser, const char *format, ...)
{
	char buffer[PMS_PATH_MAX];
	struct pms_text text = PMS_TEXT(buffer);
	const char *copy;
	va_list arguments;

	va_start(arguments, format);
	pms_text_vadd(&text, format, arguments);
	va_end(arguments);
	copy = pms_pool_copy(parser->pool, buffer);
	return copy ? copy : "";
}

char *pms_parse_cut(char **rest, const char *separators)
{
	char *start = *rest;

	for (char *at = start; *at; at++) {
		if (*at == '\\' && at[1] && at[1] != '\n') {
			at++;
		} else if (strchr(separators, *at)) {
			*at = '\0';
			*rest = at + 1;
			return start;
		}
	}
	*rest = NULL;
	return start;
}

void pms_parse_drop_escapes(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (*text == '\\' && text[1])
			text++;
		*out++ = *text;
	}
	*out = '\0';
}

const char *pms_parse_integer(const char *text, uint64_t *value)
{
	return pms_starts_with_nocase(text, "0x") ? pms_parse_number(text + 2, 16, value)
						  : pms_parse_number(text, 10, value);
}

bool pms_starts_with_nocase(const char *text, const char *prefix)
{
	while (*prefix && pms_lower(*text++) == *prefix)
		prefix++;
	return !*prefix;
}

size_t pms_word_length(const char *text)
{
	const char *at = text;

	while (*at == '_' || pms_is_digit(*at) || pms_is_letter(*at))
		at++;
	return at - text;
}

bool pms_parse_time(const char *text, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		uint64_t size;
	} units[] = {{"ns", 1},		{"us", 1000},	    {"ms", 1000000},	 {"", 1000000000},
		     {"s", 1000000000}, {"m", 60000000000}, {"h", 3600000000000}};
	uint64_t whole = 0;
	const char *fraction;

	if (*text != '.' && !(text = pms_parse_number(text, 10, &whole)))
		return false;
	fraction = text += *text == '.';
	while (pms_is_digit(*text))
		text++;
	for (size_t i = 0; i < PMS_COUNT(units); i++) {
		uint64_t size = units[i].size;

		if (!pms_equal_nocase(text, units[i].name) || whole >= INT64_MAX / 2 / size)
			continue;
		for (*nanoseconds = whole * size; fraction < text; fraction++) {
			size /= 10;
			*nanoseconds += size * (*fraction - '0');
		}
		return true;
	}
	return false;
}
