#include "config/options.h"

#include "config/parse.h"
#include "rt/text.h"

#define AS_MAX 63

static bool has_integer_key(const struct pms_options *options)
{
	return pms_options_have_key(options, PMS_KEY_SIGNED) ||
	       pms_options_have_key(options, PMS_KEY_UNSIGNED);
}

static const char *parse_at_entry(struct pms_expr *expr, const char *text, bool is_integer,
				  struct pms_pool *pool)
{
	const char *problem = pms_expr_parse(expr, text, is_integer, pool);

	if (!problem && expr->source == PMS_SOURCE_RESULT)
		return "a key is read at entry, so it cannot use ret, after() or delta(); use arg1 to arg16";
	return problem;
}

static const char *parse_key(struct pms_options *options, const char *text, enum pms_key_kind kind,
			     struct pms_pool *pool)
{
	bool is_integer = kind == PMS_KEY_SIGNED;
	struct pms_expr expr;
	const char *problem = parse_at_entry(&expr, text, is_integer, pool);

	if (problem)
		return problem;
	if (is_integer ? has_integer_key(options) : pms_options_have_key(options, kind))
		return "a row takes one each of callee=, name= and key=; drop the second";
	options->key_kinds[options->key_count] =
		is_integer && !pms_expr_last(&expr)->is_signed ? PMS_KEY_UNSIGNED : kind;
	options->keys[options->key_count++] = expr;
	return NULL;
}

static const char *parse_as(struct pms_options *options, char *text)
{
	options->as = text = pms_trim(text);
	pms_parse_drop_escapes(text);
	if (!*text || strlen(text) > AS_MAX)
		return "as= takes a name of 1 to 63 bytes; write it as in as=stage";
	return NULL;
}

static bool *flag_named(struct pms_options *options, const char *name)
{
	if (pms_equal_nocase(name, "count"))
		return &options->count_only;
	if (pms_equal_nocase(name, "fold"))
		return &options->fold;
	return pms_equal_nocase(name, "outer") ? &options->outer_only : NULL;
}

const char *pms_options_parse(struct pms_options *options, char *text, struct pms_pool *pool)
{
	const char *name = pms_trim(pms_parse_cut(&text, "="));

	if (!text && !*name)
		return NULL;
	if (!text && flag_named(options, name)) {
		*flag_named(options, name) = true;
		return NULL;
	}
	if (text && pms_equal_nocase(name, "items"))
		return pms_expr_parse(&options->items, text, true, pool);
	if (text && pms_equal_nocase(name, "callee"))
		return parse_key(options, text, PMS_KEY_CALLEE, pool);
	if (text && pms_equal_nocase(name, "name"))
		return parse_key(options, text, PMS_KEY_NAME, pool);
	if (text && pms_equal_nocase(name, "key"))
		return parse_key(options, text, PMS_KEY_SIGNED, pool);
	if (text && pms_equal_nocase(name, "label"))
		return parse_at_entry(&options->label, text, false, pool);
	if (text && pms_equal_nocase(name, "len"))
		return parse_at_entry(&options->length, text, true, pool);
	if (text && pms_equal_nocase(name, "as"))
		return parse_as(options, text);
	return "the option is not known; use items=, callee=, name=, key=, label=, len=, as=, fold, outer or count (a module is named without its directory, and \\/ is a plain slash)";
}

const char *pms_options_check(const struct pms_options *options)
{
	bool has_name = pms_options_have_key(options, PMS_KEY_NAME);

	if (options->label.source && !has_integer_key(options))
		return "label= names the value of key=; add that, or use name=";
	if (options->length.source && has_name == !!options->label.source)
		return "len= is the length of either name= or label=; give just one of those";
	if (options->fold && !has_name)
		return "fold changes the text of name=; add that, or drop fold";
	return NULL;
}

bool pms_options_any(const struct pms_options *options)
{
	return !pms_options_equal(options, &(struct pms_options){.as = NULL});
}

bool pms_options_equal(const struct pms_options *a, const struct pms_options *b)
{
	for (unsigned i = 0; i < PMS_OPTIONS_EXPRS; i++)
		if (!pms_expr_equal(&a->exprs[i], &b->exprs[i]))
			return false;
	return (a->as && b->as ? strcmp(a->as, b->as) == 0 : a->as == b->as) &&
	       memcmp(a->key_kinds, b->key_kinds, sizeof(a->key_kinds)) == 0 &&
	       a->count_only == b->count_only && a->fold == b->fold &&
	       a->outer_only == b->outer_only && a->detail == b->detail &&
	       a->slower_than == b->slower_than && a->callgraph == b->callgraph;
}

bool pms_options_keep(struct pms_options *options, struct pms_pool *pool)
{
	for (unsigned i = 0; i < PMS_OPTIONS_EXPRS; i++)
		if (!pms_expr_keep(&options->exprs[i], pool))
			return false;
	return !options->as || (options->as = pms_pool_copy(pool, options->as));
}

bool pms_options_read_memory(const struct pms_options *options)
{
	for (unsigned i = 0; i < PMS_OPTIONS_EXPRS; i++)
		if (options->exprs[i].reads_memory)
			return true;
	return options->label.source || pms_options_have_key(options, PMS_KEY_NAME);
}

bool pms_options_are_quick(const struct pms_options *options)
{
	return (!options->items.source || options->items.is_chain) &&
	       (!options->key_count || (options->key_count == 1 && options->keys[0].is_chain &&
					options->key_kinds[0] != PMS_KEY_NAME));
}
