#include "events/formula.h"

#include "rt/text.h"

#define DEPTH_MAX 32

struct reader {
	struct pms_formula *formula;
	const char *at, *problem;
	pms_formula_knows *knows;
	void *context;
	unsigned depth;
};

static const char too_long[] = "the formula is too long or too deep; split it into several metrics";

static void fail(struct reader *reader, const char *problem)
{
	if (!reader->problem) {
		reader->problem = problem;
		reader->formula->stopped_at = reader->at;
	}
}

static void emit(struct reader *reader, enum pms_term_kind kind, const char *text, size_t length)
{
	struct pms_formula *formula = reader->formula;

	if (formula->count == PMS_FORMULA_TERMS)
		fail(reader, too_long);
	else
		formula->terms[formula->count++] = (struct pms_term){kind, text, length};
}

static bool take(struct reader *reader, char wanted)
{
	while (pms_is_space(*reader->at))
		reader->at++;
	if (reader->problem || *reader->at != wanted)
		return false;
	reader->at++;
	return true;
}

static bool take_function(struct reader *reader, const char *name)
{
	const char *start = reader->at;

	while (*name && pms_lower(*reader->at) == *name++)
		reader->at++;
	if (reader->at - start == 3 && take(reader, '('))
		return true;
	reader->at = start;
	return false;
}

static bool is_in_name(char c)
{
	return pms_is_digit(c) || pms_is_letter(c) || (c && strchr("_.:-", c));
}

static void read_word(struct reader *reader)
{
	const char *text = reader->at;
	size_t length = 0;

	if (pms_is_digit(*text)) {
		for (int points = 0;
		     pms_is_digit(text[length]) || (text[length] == '.' && !points++);)
			length++;
	} else {
		while (is_in_name(text[length]))
			length++;
		if (!length)
			fail(reader, "a number or an event is missing; complete the formula");
		while (length && !reader->knows(reader->context, text, length))
			while (--length && text[length] != '-')
				;
		if (!length)
			fail(reader,
			     "the name is not known; use an event of the bundle, items or time");
	}
	emit(reader, pms_is_digit(*text) ? PMS_TERM_NUMBER : PMS_TERM_NAME, text, length);
	reader->at += length;
}

static void read_sum(struct reader *reader);

/* NOLINTBEGIN(misc-no-recursion): DEPTH_MAX bounds it. */
static void read_until(struct reader *reader, char end)
{
	if (++reader->depth > DEPTH_MAX)
		fail(reader, too_long);
	else
		read_sum(reader);
	reader->depth--;
	if (!take(reader, end))
		fail(reader, end == ',' ? "min and max take two values; separate them by a comma"
					: "a parenthesis is not closed; add a )");
}

static void read_factor(struct reader *reader)
{
	bool is_min;

	if (take(reader, '(')) {
		read_until(reader, ')');
	} else if ((is_min = take_function(reader, "min")) || take_function(reader, "max")) {
		read_until(reader, ',');
		read_until(reader, ')');
		emit(reader, is_min ? PMS_TERM_MIN : PMS_TERM_MAX, NULL, 0);
	} else {
		read_word(reader);
	}
}

static void read_product(struct reader *reader)
{
	read_factor(reader);
	for (bool times; (times = take(reader, '*')) || take(reader, '/');) {
		read_factor(reader);
		emit(reader, times ? PMS_TERM_MULTIPLY : PMS_TERM_DIVIDE, NULL, 0);
	}
}

static void read_sum(struct reader *reader)
{
	read_product(reader);
	for (bool plus; (plus = take(reader, '+')) || take(reader, '-');) {
		read_product(reader);
		emit(reader, plus ? PMS_TERM_ADD : PMS_TERM_SUBTRACT, NULL, 0);
	}
}
/* NOLINTEND(misc-no-recursion) */

const char *pms_formula_parse(struct pms_formula *formula, const char *text,
			      pms_formula_knows *knows, void *context)
{
	struct reader reader = {formula, text, NULL, knows, context, 0};

	formula->count = 0;
	read_sum(&reader);
	if (*reader.at)
		fail(&reader, "an operator is missing; use +, -, * or /");
	return reader.problem;
}
