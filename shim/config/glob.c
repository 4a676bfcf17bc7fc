#include "config/glob.h"

#include <string.h>

static uint8_t take_literal(const char **pattern)
{
	if (**pattern == '\\' && (*pattern)[1])
		++*pattern;
	return *(*pattern)++;
}

/* `pattern` is just past a [. Returns what follows the ], or NULL if there is none. */
static const char *match_class(const char *pattern, uint8_t c, bool *matched)
{
	bool negated = *pattern == '!' || *pattern == '^', found = false;

	pattern += negated;
	do {
		uint8_t low, high;

		if (!*pattern)
			return NULL;
		low = high = take_literal(&pattern);
		if (pattern[0] == '-' && pattern[1] && pattern[1] != ']') {
			pattern++;
			high = take_literal(&pattern);
		}
		found |= c >= low && c <= high;
	} while (*pattern != ']');
	*matched = found != negated;
	return pattern + 1;
}

/* The rest of the pattern if its first element matches c, or else NULL. */
static const char *match_one(const char *pattern, uint8_t c)
{
	const char *rest;
	bool matched;

	if (*pattern == '?')
		return pattern + 1;
	if (*pattern == '[' && (rest = match_class(pattern + 1, c, &matched)))
		return matched ? rest : NULL;
	return *pattern && take_literal(&pattern) == c ? pattern : NULL;
}

bool pms_glob_match(const char *pattern, const char *text)
{
	const char *after_star = NULL, *star_text = NULL;

	while (*text) {
		const char *rest;

		if (*pattern == '*') {
			after_star = ++pattern;
			star_text = text;
			if (!*pattern)
				return true;
		} else if ((rest = match_one(pattern, *text))) {
			pattern = rest;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++star_text;
		} else {
			return false;
		}
	}
	while (*pattern == '*')
		pattern++;
	return !*pattern;
}

bool pms_glob_has_wildcard(const char *pattern)
{
	for (bool unused; *pattern; take_literal(&pattern))
		if (*pattern == '*' || *pattern == '?' ||
		    (*pattern == '[' && match_class(pattern + 1, 0, &unused)))
			return true;
	return false;
}

bool pms_glob_match_any(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (pms_glob_match(*patterns, text))
			return true;
	return false;
}
