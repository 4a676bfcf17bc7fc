#include "common/options.h"

#include "common/parse.h"
#include "rt/text.h"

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

static const char *parse_expr(struct pms_expr *expr, char *text, const char *usual_type)
{
	char *source = pms_trim(pms_parse_cut(&text, ":"));
	char name[] = "arg1";

	if (*source == '[')
		return "loads from memory are not supported yet; use arg1 to arg6, or ret";
	*expr = (struct pms_expr){.source = PMS_SOURCE_RESULT};
	if (!pms_equal_nocase(source, "ret")) {
		for (expr->source = PMS_SOURCE_ARGUMENT; !pms_equal_nocase(source, name); name[3]++)
			if (++expr->argument == 6)
				return "the value is not understood; use arg1 to arg6, or ret";
	}
	if (!parse_type(expr, text ? pms_trim(text) : usual_type))
		return "the type is not understood; use :u8 to :u64, or :i8 to :i64";
	return NULL;
}

static const char *parse_key(struct pms_options *options, char *text, bool callee)
{
	const char *problem = parse_expr(&options->key, text, callee ? "u64" : "i32");

	if (problem)
		return problem;
	if (options->key_kind)
		return "a row takes one key; keep either callee= or key=";
	if (options->key.source == PMS_SOURCE_RESULT)
		return "a key is read at entry, so it cannot be ret; use arg1 to arg6";
	if (callee)
		options->key_kind = PMS_KEY_CALLEE;
	else
		options->key_kind = options->key.is_signed ? PMS_KEY_SIGNED : PMS_KEY_UNSIGNED;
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
		return parse_expr(&options->items, text, "i32");
	if (text && (pms_equal_nocase(name, "callee") || pms_equal_nocase(name, "key")))
		return parse_key(options, text, pms_equal_nocase(name, "callee"));
	if (text && pms_equal_nocase(name, "name"))
		return "name= is not supported yet; use callee= or key=";
	return "the option is not known; use items=EXPR, callee=EXPR, key=EXPR or count "
	       "(a module is named without its directory, and \\/ is a plain slash)";
}
