#include "common/parse.h"

#include "rt/text.h"

#define MOST_COMPLAINTS 10

void pms_parse_complain(struct pms_parser *parser, const char *format, ...)
{
	char line[768];
	struct pms_text text = PMS_TEXT(line);
	va_list arguments;

	if (++parser->complaints == MOST_COMPLAINTS + 1)
		parser->complain("settings: there are more mistakes; mend those above to see them");
	if (parser->complaints > MOST_COMPLAINTS)
		return;
	va_start(arguments, format);
	pms_text_vadd(&text, format, arguments);
	va_end(arguments);
	parser->complain(line);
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
