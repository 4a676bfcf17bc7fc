/* What the parsers of settings have in common. */
#pragma once

#include "rt/pool.h"

struct pms_parser {
	struct pms_pool *pool; /* holds all that is parsed */
	const char *directory; /* relative paths start here */
	/* Gets one line for each bad item. Parsing goes on with the next. */
	void (*complain)(const char *line);
	unsigned complaints;
	bool takes_fields; /* in PMSHIM_SYMBOLS: the caller will turn them into loads */
};

/* Says only the first few: a wrong file can be wrong on every line. */
PMS_PRINTF(2) void pms_parse_complain(struct pms_parser *parser, const char *format, ...);
/* A text of under PMS_PATH_MAX bytes in the pool. It is empty when memory runs out. */
PMS_PRINTF(2) const char *pms_parse_format(struct pms_parser *parser, const char *format, ...);

/*
 * Cuts the text at *rest at the first unescaped character of `separators` and returns the part
 * before it. Moves *rest past the separator, or to NULL at the end.
 */
char *pms_parse_cut(char **rest, const char *separators);

/* Reads a decimal number, or a hexadecimal one after 0x. Returns its end, or NULL. */
const char *pms_parse_integer(const char *text, uint64_t *value);
/* `prefix` is in lower case. */
bool pms_starts_with_nocase(const char *text, const char *prefix);
/* How many letters, digits and underscores the text begins with. */
size_t pms_word_length(const char *text);
