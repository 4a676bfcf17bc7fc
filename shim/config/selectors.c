#include "config/selectors.h"

#include "config/files.h"
#include "config/glob.h"
#include "elf/spelling.h"

#define TYPE_PREFIX "type:"
#define FALLBACK_PREFIX "else:"

/* Where an item came from, for messages. */
struct origin {
	const char *name;
	unsigned line; /* 0 for the variable itself */
	const char *preset;
	bool is_fallback;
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

/* Two colons belong to a C++ name. */
static bool has_prefix(const char *item, const char *prefix)
{
	return pms_starts_with_nocase(item, prefix) && item[strlen(prefix)] != ':';
}

/* Whether the comma or slash after the word at `at` is the name of an operator. */
static bool names_operator(const char *item, const char *at)
{
	const char *sign = at + strlen("operator");

	return pms_starts_with(at, "operator") && (*sign == ',' || *sign == '/') &&
	       (sign[1] == '(' || sign[1] == '=' || sign[1] == '<' ||
		(strchr(",/@", sign[1]) && (*sign == '/' || (at > item && at[-1] == ':'))));
}

size_t pms_selector_pattern_length(const char *item)
{
	const char *at = item;

	while (!strchr(",/@", *at)) {
		size_t group = pms_spelling_group(at);

		at += group ? group : pms_spelling_token(at) + names_operator(item, at);
	}
	return at - item;
}

/* As pms_parse_cut(), but it passes over the pattern that the text begins with. */
static char *cut_after_pattern(char **rest, const char *separators)
{
	char *start = *rest;

	*rest += pms_selector_pattern_length(start);
	pms_parse_cut(rest, separators);
	return start;
}

/* Whether the text is 0x and a hexadecimal number, and no more. */
static bool is_address(const char *text, uint64_t *address)
{
	uint64_t value;
	const char *end = pms_starts_with(text, "0x") ? pms_parse_integer(text, &value) : NULL;

	if (end && !*end)
		*address = value;
	return end && !*end;
}

static const char *parse_pattern(struct pms_selector *selector, char *pattern)
{
	char *plus = strstr(pattern, "+0x");

	selector->pattern = pattern;
	if (has_prefix(pattern, TYPE_PREFIX)) {
		selector->pattern = pms_trim(pattern + strlen(TYPE_PREFIX));
		selector->kind = PMS_PATTERN_TYPE;
		if (!*selector->pattern ||
		    selector->pattern[pms_expr_name_length(selector->pattern)])
			return "type: takes the name of one typedef; write it as in type:handler_t";
		return selector->excludes ? "an exclusion cannot be by type; exclude by name"
					  : NULL;
	}
	if (plus && plus > pattern && is_address(plus + 1, &selector->address)) {
		*plus = '\0';
		selector->module = pattern;
		selector->pattern = plus + 1;
		selector->kind = PMS_PATTERN_ADDRESS;
		selector->takes_symbol = true;
		return NULL;
	}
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
		pms_parse_drop_escapes(pattern);
	return NULL;
}

static const char *parse_options(struct pms_selector *selector, char *text, struct pms_pool *pool)
{
	const char *problem = NULL;

	while (!problem && text) {
		char *option = pms_trim(pms_parse_cut(&text, "/"));

		selector->has_callee |= pms_starts_with_nocase(option, "callee");
		problem = pms_options_parse(&selector->options, option, pool);
		if (problem == pms_expr_needs_types) {
			selector->needs_tool = true;
			problem = NULL;
		}
	}
	selector->has_options = selector->needs_tool || pms_options_any(&selector->options);
	if (!problem && selector->excludes && selector->has_options)
		return "an exclusion takes no options; drop them, or drop the !";
	return problem || selector->needs_tool ? problem : pms_options_check(&selector->options);
}

static const char *parse_selector(struct pms_selector *selector, char *item,
				  const struct pms_parser *parser)
{
	char *module, *options = item + selector->excludes;
	const char *problem;

	module = cut_after_pattern(&options, "/");
	problem = parse_pattern(selector, pms_trim(cut_after_pattern(&module, "@")));
	if (module && selector->kind != PMS_PATTERN_ADDRESS &&
	    is_address(pms_trim(module), &selector->address))
		module = NULL;
	if (!problem && module && !*(selector->module = pms_trim(module)))
		problem = "there is no module after the @; name one, as in @libz*, or drop the @";
	if (!problem)
		problem = parse_options(selector, options, parser->pool);
	selector->needs_tool |= selector->kind == PMS_PATTERN_TYPE;
	if (problem || !selector->needs_tool)
		return problem;
	if (selector->is_fallback)
		return "else: is for modules without debug information; leave out types and fields";
	/* A preset does what it can without the tool. */
	if (parser->takes_fields || selector->preset)
		return NULL;
	return selector->kind == PMS_PATTERN_TYPE
		       ? "type: needs debug information; use 'pmshim run', or the items that 'pmshim list symbols PROGRAM ITEM' prints"
		       : pms_expr_needs_types;
}

struct pms_selector *pms_selectors_append(struct pms_selectors *list,
					  const struct pms_selector *model, struct pms_pool *pool)
{
	struct pms_selector *selector = PMS_POOL_NEW(pool, struct pms_selector, 1);

	if (!selector)
		return NULL;
	*selector = *model;
	selector->next = NULL;
	selector->position = list->count++;
	*(list->last ? &list->last->next : &list->first) = selector;
	return list->last = selector;
}

static const char *add_selector(struct pms_selectors *list, const char *item, struct origin origin,
				struct pms_parser *parser)
{
	struct pms_selector selector = {.text = item,
					.preset = origin.preset,
					.excludes = *item == '!',
					.is_fallback = origin.is_fallback};
	const char *problem;
	char *copy;

	list->names_functions |= *item != '!';
	if (strlen(item) > PMS_SELECTOR_MAX)
		return "the item is longer than 2048 bytes; shorten it with a *";
	copy = pms_pool_copy(parser->pool, item);
	if (copy && (problem = parse_selector(&selector, copy, parser)))
		return problem;
	selector.is_fallback &= !selector.excludes;
	selector.needs_tool |= selector.is_fallback;
	if (!copy || !pms_selectors_append(list, &selector, parser->pool))
		return "out of memory; shorten the list";
	return NULL;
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
		text = pms_files_read_text(path, PMS_SELECTOR_FILE_MAX, parser->pool, &problem);

	if (text) {
		unsigned before = list->count + parser->complaints;

		parse_list(list, text, (struct origin){name, 1, NULL, origin.is_fallback}, parser);
		if (list->count + parser->complaints == before)
			pms_text_add(&problem, "the file has no items; list some functions in it");
	}
	if (!text || problem.length) {
		list->names_functions = true;
		reject(parser, origin, item, cause);
	}
}

static void add_preset(struct pms_selectors *list, char *item, struct origin origin,
		       struct pms_parser *parser)
{
	const struct pms_built_in *preset =
		pms_built_in_find(pms_built_in_presets, pms_trim(item + strlen(PMS_PRESET_PREFIX)));

	list->names_functions = true;
	if (!preset)
		reject(parser, origin, item, "there is no such preset; see 'pmshim list presets'");
	else if (++list->files > PMS_SELECTOR_FILES_MAX)
		reject(parser, origin, item, "more than 64 files and presets are read; name fewer");
	else
		parse_list(list, pms_pool_copy(parser->pool, preset->text),
			   (struct origin){item, 1, origin.preset ? origin.preset : item,
					   origin.is_fallback},
			   parser);
}

static void parse_line(struct pms_selectors *list, char *line, struct origin origin,
		       struct pms_parser *parser)
{
	while (line) {
		char *item = pms_trim(cut_after_pattern(&line, ","));
		struct origin here = origin;
		const char *problem;

		if (has_prefix(item, FALLBACK_PREFIX)) {
			item = pms_trim(item + strlen(FALLBACK_PREFIX));
			here.is_fallback = true;
		}
		if (*item == '@')
			add_file(list, item, here, parser);
		else if (has_prefix(item, PMS_PRESET_PREFIX))
			add_preset(list, item, here, parser);
		else if (*item && (problem = add_selector(list, item, here, parser)))
			reject(parser, origin, item, problem);
	}
}

static void parse_list(struct pms_selectors *list, char *text, struct origin origin,
		       struct pms_parser *parser)
{
	for (; text; origin.line += origin.line != 0)
		parse_line(list,
			   origin.line ? pms_files_cut_line(&text) : pms_parse_cut(&text, "\r\n"),
			   origin, parser);
}
/* NOLINTEND(misc-no-recursion) */

bool pms_selector_has_matched(const struct pms_selector *selector)
{
	bool matched = selector->matched;

	for (const struct pms_selector *item = selector->next;
	     item && item->preset && item->preset == selector->preset; item = item->next)
		matched |= item->matched && !item->excludes;
	return matched;
}

bool pms_selectors_read_memory(const struct pms_selectors *list)
{
	for (const struct pms_selector *item = list->first; item; item = item->next)
		if (item->needs_tool || pms_options_read_memory(&item->options))
			return true;
	return false;
}

bool pms_selectors_have_callees(const struct pms_selectors *list)
{
	for (const struct pms_selector *item = list->first; item; item = item->next)
		if (item->has_callee)
			return true;
	return false;
}

void pms_selectors_parse(struct pms_selectors *list, const char *text, struct pms_parser *parser)
{
	*list = (struct pms_selectors){0};
	parse_list(list, pms_pool_copy(parser->pool, text),
		   (struct origin){.name = "PMSHIM_SYMBOLS"}, parser);
}
