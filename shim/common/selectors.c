#include "common/selectors.h"

#include "common/glob.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

/* Where an item came from, for messages. */
struct origin {
	const char *name;
	unsigned line; /* 0 for the variable itself */
};

static void parse_list(struct pms_selectors *list, char *text, struct origin origin,
		       struct pms_parser *parser);

static void reject(struct pms_parser *parser, struct origin origin, const char *item,
		   const char *problem)
{
	if (origin.line)
		pms_parse_complain(parser, "%.*s:%u: '%.*s': %s", 200, origin.name, origin.line,
				   200, item, problem);
	else
		pms_parse_complain(parser, "%s: '%.*s': %s", origin.name, 200, item, problem);
}

static void drop_escapes(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (*text == '\\' && text[1])
			text++;
		*out++ = *text;
	}
	*out = '\0';
}

static const char *parse_pattern(struct pms_selector *selector, char *pattern)
{
	selector->pattern = pattern;
	if (!*pattern)
		return "there is no function name; write NAME, or *@MODULE for all of a module";
	if (pattern[0] == '0' && pms_lower(pattern[1]) == 'x') {
		const char *end = pms_parse_number(pattern + 2, 16, &selector->address);

		selector->kind = PMS_PATTERN_ADDRESS;
		return end && !*end ? NULL
				    : "the address is not a hexadecimal number; write 0x1a40";
	}
	selector->kind = pms_glob_has_wildcard(pattern) ? PMS_PATTERN_GLOB : PMS_PATTERN_NAME;
	if (selector->kind == PMS_PATTERN_NAME)
		drop_escapes(pattern);
	return NULL;
}

static const char *parse_selector(struct pms_selector *selector, char *item)
{
	char *module, *options = item + selector->excludes;
	const char *problem;

	module = pms_parse_cut(&options, "/");
	problem = parse_pattern(selector, pms_trim(pms_parse_cut(&module, "@")));
	if (!problem && module && !*(selector->module = pms_trim(module)))
		problem = "there is no module after the @; name one, as in @libz*, or drop the @";
	while (!problem && options)
		problem = pms_options_parse(&selector->options, pms_parse_cut(&options, "/"));
	selector->has_options = selector->options.items.source || selector->options.key_count ||
				selector->options.count_only;
	if (!problem && selector->excludes && selector->has_options)
		problem = "an exclusion takes no options; drop them, or drop the !";
	return problem;
}

static const char *add_selector(struct pms_selectors *list, const char *item, struct pms_pool *pool)
{
	struct pms_selector *selector;
	const char *problem;
	char *copy;

	list->names_functions |= *item != '!';
	if (strlen(item) > PMS_SELECTOR_MAX)
		return "the item is longer than 2048 bytes; shorten it with a *";
	selector = PMS_POOL_NEW(pool, struct pms_selector, 1);
	copy = pms_pool_copy(pool, item);
	if (!selector || !copy)
		return "out of memory; shorten the list";
	*selector = (struct pms_selector){
		.position = list->count, .text = item, .excludes = *item == '!'};
	problem = parse_selector(selector, copy);
	if (problem)
		return problem;
	*(list->last ? &list->last->next : &list->first) = selector;
	list->last = selector;
	list->count++;
	return NULL;
}

/* Returns the text, or NULL with the cause and the next step in `problem`. */
static char *read_list_file(const char *path, struct pms_pool *pool, struct pms_text *problem)
{
	struct stat status;
	long length = pms_file_stat(path, 0, &status);
	char *text = NULL;

	/* Each process reads the file anew, and a pipe would be empty the second time. */
	if (length == 0 && !S_ISREG(status.st_mode)) {
		pms_text_add(problem, "it is not a regular file; save the list in one");
	} else if ((uint64_t)status.st_size > PMS_SELECTOR_FILE_MAX) {
		pms_text_add(problem, "the file is larger than 8 MiB; use globs to shorten it");
	} else {
		text = pms_pool_take(pool, status.st_size + 1);
		length = text ? pms_file_read(path, text, status.st_size + 1) : -ENOMEM;
		if (length < 0)
			pms_text_add(problem, "%s; check the path", pms_error_text(length));
		else if (strlen(text) != (size_t)length)
			pms_text_add(problem, "the file is binary or UTF-16; save it as UTF-8");
	}
	return problem->length ? NULL : text;
}

/* NOLINTBEGIN(misc-no-recursion): PMS_SELECTOR_FILES_MAX bounds it. */
static void add_file(struct pms_selectors *list, char *item, struct origin origin,
		     struct pms_parser *parser)
{
	const char *name = pms_trim(item + 1);
	char *path = pms_pool_take(parser->pool, PMS_PATH_MAX), *text = NULL, cause[128];
	struct pms_text problem = PMS_TEXT(cause);

	if (++list->files > PMS_SELECTOR_FILES_MAX)
		pms_text_add(&problem, "more than 64 files are read; does one name itself?");
	else if (!path || !pms_format(path, PMS_PATH_MAX, "%s/%s",
				      *name == '/' ? "" : parser->directory, name))
		pms_text_add(&problem, "the path is too long; use a shorter one");
	else
		text = read_list_file(path, parser->pool, &problem);

	if (text) {
		text += pms_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
		parse_list(list, text, (struct origin){name, 1}, parser);
	} else {
		list->names_functions = true;
		reject(parser, origin, item, cause);
	}
}

/* A # inside a name, as in {lambda()#1}, starts no comment. */
static void cut_comment(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++) {
		if (at == line || pms_is_space(at[-1]) || at[-1] == ',') {
			*at = '\0';
			return;
		}
	}
}

static void parse_line(struct pms_selectors *list, char *line, struct origin origin,
		       struct pms_parser *parser)
{
	if (origin.line)
		cut_comment(line);
	while (line) {
		char *item = pms_trim(pms_parse_cut(&line, ","));
		const char *problem;

		if (*item == '@')
			add_file(list, item, origin, parser);
		else if (*item && (problem = add_selector(list, item, parser->pool)))
			reject(parser, origin, item, problem);
	}
}

static void parse_list(struct pms_selectors *list, char *text, struct origin origin,
		       struct pms_parser *parser)
{
	for (; text; origin.line += origin.line != 0) {
		char *line = pms_parse_cut(&text, "\n");

		while (line)
			parse_line(list, pms_parse_cut(&line, "\r"), origin, parser);
	}
}
/* NOLINTEND(misc-no-recursion) */

void pms_selectors_parse(struct pms_selectors *list, const char *text, struct pms_parser *parser)
{
	*list = (struct pms_selectors){0};
	parse_list(list, pms_pool_copy(parser->pool, text), (struct origin){"PMSHIM_SYMBOLS", 0},
		   parser);
}
