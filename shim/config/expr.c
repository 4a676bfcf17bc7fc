#include "config/expr.h"

#include "config/parse.h"
#include "rt/text.h"

#define NESTING_MAX 16

const char pms_expr_needs_types[] =
	"names of parameters and fields need debug information; use 'pmshim run', or the loads that 'pmshim list symbols PROGRAM ITEM' prints";
static const char too_large[] =
	"the expression has more than 32 steps or 16 levels; hook a function that is nearer to the value";

/* A longer sign comes before one that it begins with. */
static const struct binary {
	const char *sign;
	uint8_t op, precedence;
} binaries[] = {
	{"*", PMS_OP_MULTIPLY, 6}, {"+", PMS_OP_ADD, 5},      {"-", PMS_OP_SUBTRACT, 5},
	{">>", PMS_OP_SHIFT, 4},   {"<", PMS_OP_LESS, 3},     {">", PMS_OP_GREATER, 3},
	{"==", PMS_OP_EQUAL, 2},   {"!=", PMS_OP_UNEQUAL, 2}, {"&", PMS_OP_AND, 1},
};

/* After a mistake, `problem` keeps the first, and the rest of the text reads as ended. */
struct parser {
	const char *at, *problem;
	struct pms_pool *pool;
	struct pms_step steps[PMS_STEPS_MAX];
	unsigned count, depth;
	bool loads_at_return;
};

/* Bit i: step i belongs to a lone term without a type, and so may take the default one. */
typedef uint32_t untyped_steps;

static untyped_steps fail(struct parser *parser, const char *problem)
{
	if (!parser->problem)
		parser->problem = problem;
	parser->at = "";
	return 0;
}

static const char *skip_spaces(const char *at)
{
	while (pms_is_space(*at))
		at++;
	return at;
}

static bool take(struct parser *parser, const char *word)
{
	parser->at = skip_spaces(parser->at);
	if (!pms_starts_with_nocase(parser->at, word))
		return false;
	parser->at += strlen(word);
	return true;
}

static void expect(struct parser *parser, const char *closer)
{
	if (!take(parser, closer))
		fail(parser, "a bracket is not closed; write it as in [arg2+0x10] or (arg1+1)*8");
}

static untyped_steps emit(struct parser *parser, struct pms_step step)
{
	if (parser->count == PMS_STEPS_MAX)
		return fail(parser, too_large);
	parser->steps[parser->count] = step;
	return 1U << parser->count++;
}

static untyped_steps emit_value(struct parser *parser, enum pms_op op, uint64_t operand)
{
	return emit(parser, (struct pms_step){.op = op,
					      .operand = operand,
					      .is_signed = operand <= INT64_MAX,
					      .at_return = op == PMS_OP_RESULT});
}

/* As in C, a narrower type becomes a signed one, and only :u64 makes an operation unsigned. */
static bool top_is_unsigned(const struct parser *parser)
{
	return parser->count && !parser->steps[parser->count - 1].is_signed &&
	       !parser->steps[parser->count - 1].spare_bits;
}

static untyped_steps emit_binary(struct parser *parser, enum pms_op op, bool left_is_unsigned)
{
	bool is_unsigned = left_is_unsigned || (op != PMS_OP_SHIFT && top_is_unsigned(parser));
	bool compares = op >= PMS_OP_LESS && op <= PMS_OP_UNEQUAL;

	return emit(parser, (struct pms_step){.op = op,
					      .operand = is_unsigned,
					      .is_signed = compares || !is_unsigned});
}

static bool any_at_return(const struct parser *parser, unsigned from)
{
	while (from < parser->count && !parser->steps[from].at_return)
		from++;
	return from < parser->count;
}

/* The steps from `first` on give the address. A constant at its end becomes the load's offset. */
static untyped_steps emit_load(struct parser *parser, unsigned first)
{
	struct pms_step load = {.op = PMS_OP_LOAD, .is_signed = true};

	load.at_return = parser->loads_at_return || any_at_return(parser, first);
	if (parser->count >= first + 3) {
		const struct pms_step *number = &parser->steps[parser->count - 2],
				      *sum = number + 1;

		if (number->op == PMS_OP_NUMBER && !number->spare_bits && !sum->spare_bits &&
		    (sum->op == PMS_OP_ADD || sum->op == PMS_OP_SUBTRACT)) {
			load.operand = sum->op == PMS_OP_ADD ? number->operand : -number->operand;
			parser->count -= 2;
		}
	}
	return emit(parser, load);
}

size_t pms_expr_name_length(const char *text)
{
	size_t length = *text > '9' ? pms_word_length(text) : 0;

	while (length && pms_starts_with(text + length, "::") && pms_word_length(text + length + 2))
		length += 2 + pms_word_length(text + length + 2);
	return length;
}

bool pms_expr_goes_on_to_field(const char *text)
{
	text = skip_spaces(text);
	return *text == '.' || *text == '[' || pms_starts_with(text, "->");
}

bool pms_expr_is_keyword(const char *text)
{
	const char *end = text + pms_expr_name_length(text);
	uint64_t number;

	if (pms_starts_with_nocase(text, "arg"))
		return pms_parse_number(text + strlen("arg"), 10, &number) == end;
	if (pms_starts_with_nocase(text, "after") || pms_starts_with_nocase(text, "delta"))
		return end == text + strlen("after") && *skip_spaces(end) == '(';
	return pms_starts_with_nocase(text, "ret") && end == text + strlen("ret");
}

static untyped_steps parse_global(struct parser *parser)
{
	const char *name = skip_spaces(parser->at);
	size_t length = pms_expr_name_length(name);
	struct pms_step step = {.op = PMS_OP_GLOBAL};

	if (!length)
		return fail(parser, "a variable's name must follow the &; write it as in [&total]");
	if (pms_expr_goes_on_to_field(name + length))
		return fail(parser, pms_expr_needs_types);
	step.name = pms_pool_copy_part(parser->pool, name, length);
	if (!step.name)
		return fail(parser, "out of memory; shorten the list");
	parser->at = name + length;
	emit(parser, step);
	return 0;
}

static untyped_steps parse_argument(struct parser *parser)
{
	uint64_t number = 0;
	const char *end = pms_parse_number(parser->at, 10, &number);

	if (!end || number < 1 || number > PMS_ARGUMENTS_MAX)
		return fail(parser, "there is no such argument; use arg1 to arg16");
	parser->at = end;
	return emit_value(parser, PMS_OP_ARGUMENT, number - 1);
}

/* NOLINTBEGIN(misc-no-recursion): NESTING_MAX bounds it. */
static untyped_steps parse_operations(struct parser *parser, unsigned least_precedence);

static untyped_steps parse_enclosed(struct parser *parser, const char *closer, bool at_return)
{
	bool before = parser->loads_at_return;
	untyped_steps untyped;

	parser->loads_at_return = at_return;
	untyped = parse_operations(parser, 0);
	parser->loads_at_return = before;
	expect(parser, closer);
	return untyped;
}

/* delta(X) is after(X) - X, so its text is parsed twice. */
static untyped_steps parse_delta(struct parser *parser)
{
	const char *start = parser->at;
	untyped_steps untyped = parse_enclosed(parser, ")", true), difference;
	unsigned second = parser->count;

	if (parser->problem)
		return 0;
	parser->at = start;
	untyped |= parse_enclosed(parser, ")", false);
	if (any_at_return(parser, second))
		return fail(
			parser,
			"delta() needs a value at the entry too; leave ret, after() and delta() out of it");
	difference = emit(parser, (struct pms_step){.op = PMS_OP_SUBTRACT, .is_signed = true});
	return untyped ? untyped | difference : 0;
}

static untyped_steps parse_keyword(struct parser *parser)
{
	bool is_after;

	if (take(parser, "ret"))
		return emit_value(parser, PMS_OP_RESULT, 0);
	if (take(parser, "arg"))
		return parse_argument(parser);
	is_after = take(parser, "after");
	if (!is_after)
		take(parser, "delta");
	take(parser, "(");
	return is_after ? parse_enclosed(parser, ")", true) : parse_delta(parser);
}

static untyped_steps parse_primary(struct parser *parser)
{
	unsigned first = parser->count;
	const char *end;
	uint64_t number;
	size_t length;

	if (take(parser, "[")) {
		parse_enclosed(parser, "]", parser->loads_at_return);
		return emit_load(parser, first);
	}
	if (take(parser, "(")) {
		parse_enclosed(parser, ")", parser->loads_at_return);
		return 0;
	}
	if (take(parser, "&"))
		return parse_global(parser);
	if ((length = pms_expr_name_length(parser->at)))
		return pms_expr_is_keyword(parser->at) &&
				       !pms_expr_goes_on_to_field(parser->at + length)
			       ? parse_keyword(parser)
			       : fail(parser, pms_expr_needs_types);
	end = pms_parse_integer(parser->at, &number);
	if (!end)
		return fail(
			parser,
			"the value is not understood; use arg1 to arg16, ret, a number, or a load such as [arg2+0x10]");
	parser->at = end;
	emit_value(parser, PMS_OP_NUMBER, number);
	return 0;
}

/* Gives the type to the last step. If that has one already, it adds a step that changes no more. */
static void parse_type(struct parser *parser)
{
	bool is_signed = take(parser, "i");
	uint64_t bits = 0;
	const char *end =
		is_signed || take(parser, "u") ? pms_parse_number(parser->at, 10, &bits) : NULL;

	if (!end || (bits != 8 && bits != 16 && bits != 32 && bits != 64)) {
		fail(parser, "the type is not understood; use :u8 to :u64, or :i8 to :i64");
		return;
	}
	parser->at = end;
	if (parser->steps[parser->count - 1].spare_bits) {
		emit_value(parser, PMS_OP_NUMBER, 0);
		emit_binary(parser, PMS_OP_ADD, false);
	}
	parser->steps[parser->count - 1].spare_bits = 64 - bits;
	parser->steps[parser->count - 1].is_signed = is_signed;
}

static untyped_steps parse_term(struct parser *parser)
{
	untyped_steps untyped = 0;

	if (++parser->depth > NESTING_MAX)
		return fail(parser, too_large);
	if (take(parser, "-")) {
		emit_value(parser, PMS_OP_NUMBER, 0);
		parse_term(parser);
		emit_binary(parser, PMS_OP_SUBTRACT, false);
	} else {
		untyped = parse_primary(parser);
	}
	parser->depth--;
	if (parser->problem || !take(parser, ":"))
		return untyped;
	parse_type(parser);
	return 0;
}

static untyped_steps parse_operations(struct parser *parser, unsigned least_precedence)
{
	untyped_steps untyped = parse_term(parser);

	for (;; untyped = 0) {
		const struct binary *binary = binaries;
		bool left_is_unsigned = top_is_unsigned(parser);

		parser->at = skip_spaces(parser->at);
		while (binary < binaries + PMS_COUNT(binaries) &&
		       !pms_starts_with(parser->at, binary->sign))
			binary++;
		if (binary == binaries + PMS_COUNT(binaries) ||
		    binary->precedence < least_precedence)
			return untyped;
		parser->at += strlen(binary->sign);
		if (binary->op == PMS_OP_AND && *parser->at == '&')
			return fail(
				parser,
				"there is no &&; multiply the conditions, as in (arg1>0)*(arg2>0)");
		parse_operations(parser, binary->precedence + 1);
		emit_binary(parser, binary->op, left_is_unsigned);
	}
}
/* NOLINTEND(misc-no-recursion) */

static bool is_chain(const struct pms_step *steps, unsigned count)
{
	if (steps->op == PMS_OP_RESULT)
		return count == 1;
	for (unsigned i = 1; i < count; i++)
		if (steps[i].op != PMS_OP_LOAD || steps[i].at_return || steps[i - 1].spare_bits ||
		    (int64_t)steps[i].operand != (int32_t)steps[i].operand)
			return false;
	return steps->op == PMS_OP_ARGUMENT && steps->operand < PMS_CHAIN_ARGUMENTS &&
	       count <= 1 + PMS_LOADS_MAX;
}

static bool copy_steps(struct pms_expr *expr, const struct pms_step *steps, struct pms_pool *pool)
{
	expr->steps = PMS_POOL_NEW(pool, struct pms_step, expr->count);
	if (expr->steps)
		memcpy(expr->steps, steps, expr->count * sizeof(*steps));
	return expr->steps;
}

const char *pms_expr_parse(struct pms_expr *expr, const char *text, bool is_integer,
			   struct pms_pool *pool)
{
	struct parser parser = {.at = text, .pool = pool};
	untyped_steps untyped = parse_operations(&parser, 0);
	struct pms_expr parsed = {.count = parser.count};

	if (*parser.at)
		fail(&parser,
		     "the expression goes on in a way that is not understood; join terms by + - * & >> == != < or >");
	if (parser.problem)
		return parser.problem;
	for (unsigned i = 0; i < parser.count; i++) {
		struct pms_step *step = &parser.steps[i];

		if (is_integer && untyped & 1U << i)
			step->spare_bits = 32;
		parsed.reads_memory |=
			step->op == PMS_OP_LOAD ||
			(step->op == PMS_OP_ARGUMENT && step->operand >= PMS_CHAIN_ARGUMENTS);
	}
	parsed.source = any_at_return(&parser, 0) ? PMS_SOURCE_RESULT : PMS_SOURCE_ARGUMENT;
	parsed.is_chain = is_chain(parser.steps, parser.count);
	if (!copy_steps(&parsed, parser.steps, pool))
		return "out of memory; shorten the list";
	*expr = parsed;
	return NULL;
}

bool pms_expr_equal(const struct pms_expr *a, const struct pms_expr *b)
{
	for (unsigned i = 0; i < a->count && a->count == b->count; i++) {
		const struct pms_step *x = &a->steps[i], *y = &b->steps[i];

		if (x->op != y->op || x->spare_bits != y->spare_bits ||
		    x->is_signed != y->is_signed || x->at_return != y->at_return ||
		    (x->name ? strcmp(x->name, y->name) != 0 : x->operand != y->operand))
			return false;
	}
	return a->count == b->count;
}

bool pms_expr_keep(struct pms_expr *expr, struct pms_pool *pool)
{
	if (expr->count && !copy_steps(expr, expr->steps, pool))
		return false;
	for (unsigned i = 0; i < expr->count; i++)
		if (expr->steps[i].name &&
		    !(expr->steps[i].name = pms_pool_copy(pool, expr->steps[i].name)))
			return false;
	return true;
}
