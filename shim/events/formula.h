/* The formulas of metrics: numbers, names, + - * /, parentheses, min(a, b) and max(a, b). */
#pragma once

#include "rt/base.h"

#define PMS_FORMULA_TERMS 128

enum pms_term_kind {
	PMS_TERM_NUMBER,
	PMS_TERM_NAME,
	PMS_TERM_ADD,
	PMS_TERM_SUBTRACT,
	PMS_TERM_MULTIPLY,
	PMS_TERM_DIVIDE,
	PMS_TERM_MIN,
	PMS_TERM_MAX,
};

/* In postfix order. `text` points into the formula, and is not terminated. */
struct pms_formula {
	struct pms_term {
		enum pms_term_kind kind;
		const char *text;
		size_t length;
	} terms[PMS_FORMULA_TERMS];
	size_t count;
	const char *stopped_at; /* where parsing failed, if it did */
};

/*
 * Whether a name is defined. A hyphen may be a minus sign or part of a name, so the parser takes
 * the longest name that is defined.
 */
typedef bool pms_formula_knows(void *context, const char *name, size_t length);

/* Returns NULL, or an error message. */
const char *pms_formula_parse(struct pms_formula *formula, const char *text,
			      pms_formula_knows *knows, void *context);
