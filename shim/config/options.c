#include "config/options.h"

#include "config/parse.h"
#include "rt/text.h"

const char pms_options_need_types[] =
	"names of parameters and fields need debug information; use 'pmshim run', or the loads that 'pmshim list symbols PROGRAM ITEM' prints";
static const char not_understood[] =
	"the value is not understood; use arg1 to arg6, ret, or a load such as [arg2+0x10]";

static bool parse_type(struct pms_expr *expr, const char *text)
{
	char sign = pms_lower(*text);
	const char *end;
	uint64_t bits;

	if (sign != 'i' && sign != 'u')
		return false;
	end = pms_parse_number(text + 1, 10, &bits);
	if (!end || *end || (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return false;
	expr->is_signed = sign == 'i';
	expr->spare_bits = 64 - bits;
	return true;
}

static const char *skip_spaces(const char *at)
{
	while (pms_is_space(*at))
		at++;
	return at;
}

/* Moves past a + or - and its number, if there is one. */
static const char *parse_offset(const char **text, int32_t *offset)
{
	const char *at = skip_spaces(*text);
	bool negative = *at == '-';
	uint64_t size = 0;

	if (negative || *at == '+')
		at = pms_parse_integer(skip_spaces(at + 1), &size);
	if (!at || size > (uint64_t)INT32_MAX + negative)
		return "the offset is not a number of under 2 GiB; write it as in [arg2+0x10] or [arg1-8]";
	*offset = (int32_t)(negative ? -size : size);
	*text = skip_spaces(at);
	return NULL;
}

/* Returns the end of the register's name, or NULL. */
static const char *parse_register(struct pms_expr *expr, const char *at)
{
	if (pms_starts_with_nocase(at, "ret")) {
		expr->source = PMS_SOURCE_RESULT;
		return at + strlen("ret");
	}
	if (!pms_starts_with_nocase(at, "arg") || at[3] < '1' || at[3] > '6')
		return NULL;
	expr->source = PMS_SOURCE_ARGUMENT;
	expr->argument = at[3] - '1';
	return at + strlen("arg1");
}

static const char *parse_loads(struct pms_expr *expr, const char *at)
{
	const char *problem;

	for (; *at == '['; at = skip_spaces(at + 1))
		if (++expr->loads > PMS_LOADS_MAX)
			return "it makes more than 4 loads; hook a function that is nearer to the value";
	at = parse_register(expr, at);
	if (!at)
		return not_understood;
	if (expr->loads && expr->source == PMS_SOURCE_RESULT)
		return "loads are made at entry, so they cannot start from ret; use arg1 to arg6";
	for (unsigned i = 0; i < expr->loads; i++) {
		if ((problem = parse_offset(&at, &expr->offsets[i])))
			return problem;
		if (*at++ != ']')
			return "a load is not closed; write it as in [arg2+0x10] or [[arg1+8]+16]";
	}
	problem = parse_offset(&at, &expr->addend);
	return problem ? problem : *at ? not_understood : NULL;
}

/* True for `frame->count` or `length`; false for `ret`, and for a mistyped register like `arg7`. */
static bool names_a_variable(const char *text)
{
	size_t word = pms_word_length(text);
	const char *end;
	uint64_t number;

	if (!word || *text <= '9')
		return false;
	if (strstr(text, "->") || strchr(text, '.') || strchr(text, '['))
		return true;
	end = pms_starts_with_nocase(text, "arg") ? pms_parse_number(text + 3, 10, &number) : NULL;
	return !text[word] && end != text + word && !pms_equal_nocase(text, "ret");
}

static const char *parse_expr(struct pms_expr *expr, char *text, const char *default_type,
			      bool takes_addend)
{
	const char *source = pms_trim(pms_parse_cut(&text, ":")), *problem;

	*expr = (struct pms_expr){.source = PMS_SOURCE_NONE};
	if (!parse_type(expr, text ? pms_trim(text) : default_type))
		return "the type is not understood; use :u8 to :u64, or :i8 to :i64";
	problem = names_a_variable(source) ? pms_options_need_types : parse_loads(expr, source);
	if (!problem && expr->addend && !takes_addend)
		return "only name= can add to an address; to load from it, put it in [brackets]";
	return problem;
}

static const char *parse_key(struct pms_options *options, char *text, enum pms_key_kind kind)
{
	bool is_integer = kind == PMS_KEY_SIGNED;
	struct pms_key key;
	const char *problem =
		parse_expr(&key.expr, text, is_integer ? "i32" : "u64", kind == PMS_KEY_NAME);

	if (problem)
		return problem;
	if (pms_options_have_key(options, kind) ||
	    (is_integer && pms_options_have_key(options, PMS_KEY_UNSIGNED)))
		return "a row takes one each of callee=, name= and key=; drop the second";
	if (key.expr.source == PMS_SOURCE_RESULT)
		return "a key is read at entry, so it cannot be ret; use arg1 to arg6";
	key.kind = is_integer && !key.expr.is_signed ? PMS_KEY_UNSIGNED : kind;
	options->keys[options->key_count++] = key;
	return NULL;
}

const char *pms_options_parse(struct pms_options *options, char *text)
{
	const char *name = pms_trim(pms_parse_cut(&text, "="));

	if (!text && !*name)
		return NULL;
	if (!text && pms_equal_nocase(name, "count")) {
		options->count_only = true;
		return NULL;
	}
	if (text && pms_equal_nocase(name, "items"))
		return parse_expr(&options->items, text, "i32", false);
	if (text && pms_equal_nocase(name, "callee"))
		return parse_key(options, text, PMS_KEY_CALLEE);
	if (text && pms_equal_nocase(name, "name"))
		return parse_key(options, text, PMS_KEY_NAME);
	if (text && pms_equal_nocase(name, "key"))
		return parse_key(options, text, PMS_KEY_SIGNED);
	return "the option is not known; use items=, callee=, name=, key= or count (a module is named without its directory, and \\/ is a plain slash)";
}

static bool same_expr(const struct pms_expr *a, const struct pms_expr *b)
{
	return a->source == b->source && a->argument == b->argument &&
	       a->spare_bits == b->spare_bits && a->is_signed == b->is_signed &&
	       a->loads == b->loads && a->addend == b->addend &&
	       memcmp(a->offsets, b->offsets, a->loads * sizeof(*a->offsets)) == 0;
}

bool pms_options_equal(const struct pms_options *a, const struct pms_options *b)
{
	for (unsigned i = 0; i < a->key_count; i++)
		if (a->keys[i].kind != b->keys[i].kind ||
		    !same_expr(&a->keys[i].expr, &b->keys[i].expr))
			return false;
	return a->key_count == b->key_count && same_expr(&a->items, &b->items) &&
	       a->count_only == b->count_only && a->detail == b->detail &&
	       a->slower_than == b->slower_than && a->callgraph == b->callgraph;
}
