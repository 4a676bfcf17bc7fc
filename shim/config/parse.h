/*
 * config parses the settings, for the library and the tool alike. settings.h lists the PMSHIM_
 * variables; selectors.h and options.h parse PMSHIM_SYMBOLS, and template.h PMSHIM_OUTPUT. A parser
 * never stops at a mistake: it reports it in one line, a complaint, and skips that item.
 *
 * This header has what the parsers share. Context: setup.
 */
#pragma once

#include "rt/pool.h"

struct pms_parser {
	struct pms_pool *pool; /* owns every parsed result */
	const char *directory; /* relative paths start here */
	/* Called with one line for each bad item. */
	void (*complain)(const char *line);
	unsigned complaints;
	bool takes_fields; /* accept `arg->field` in options; only the tool can resolve it */
};

/* Counts a mistake, and reports only the first ten: a wrong file can be wrong on every line. */
PMS_PRINTF(2) void pms_parse_complain(struct pms_parser *parser, const char *format, ...);
/* Formats a string into the pool, truncated to PMS_PATH_MAX. Returns "" if memory runs out. */
PMS_PRINTF(2) const char *pms_parse_format(struct pms_parser *parser, const char *format, ...);

/*
 * Cuts the text at *rest at the first unescaped character of `separators` and returns the part
 * before it. Moves *rest past the separator, or to NULL at the end.
 */
char *pms_parse_cut(char **rest, const char *separators);
void pms_parse_drop_escapes(char *text);

/* Reads a decimal number, or a hexadecimal one after 0x. Returns its end, or NULL. */
const char *pms_parse_integer(const char *text, uint64_t *value);
/* Reads all of a length of time such as 2.5ms, in ns. A number alone is in seconds. */
bool pms_parse_time(const char *text, uint64_t *nanoseconds);
/* `prefix` is in lower case. */
bool pms_starts_with_nocase(const char *text, const char *prefix);
/* How many letters, digits and underscores the text begins with. */
size_t pms_word_length(const char *text);
