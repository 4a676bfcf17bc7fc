/*
 * The EXPR of an option, as a list of steps in postfix order. stats/evaluate.h runs them.
 *
 *   expr    = term, joined by * + - >> < > == != & with the precedence that they have in C
 *   term    = primary [:TYPE] | -term
 *   primary = NUMBER | argN | ret | &NAME | [expr] | (expr) | after(expr) | delta(expr)
 */
#pragma once

#include "rt/pool.h"

#define PMS_STEPS_MAX 32
#define PMS_ARGUMENTS_MAX 16
/* A chain has at most so many loads, and starts from one of so many arguments. */
#define PMS_LOADS_MAX 4
#define PMS_CHAIN_ARGUMENTS 6

enum pms_op {
	/* These push a value. */
	PMS_OP_NUMBER,
	PMS_OP_GLOBAL,	 /* the address of `name`, which is put in `operand` when it is hooked */
	PMS_OP_ARGUMENT, /* `operand` counts from 0 */
	PMS_OP_RESULT,
	/* This replaces the top value by what lies `operand` bytes after it. */
	PMS_OP_LOAD,
	/* These replace the top two. `operand` is 1 where they are to be taken as unsigned. */
	PMS_OP_MULTIPLY,
	PMS_OP_ADD,
	PMS_OP_SUBTRACT,
	PMS_OP_SHIFT,
	PMS_OP_LESS,
	PMS_OP_GREATER,
	PMS_OP_EQUAL,
	PMS_OP_UNEQUAL,
	PMS_OP_AND,
};

struct pms_step {
	uint64_t operand;
	const char *name;
	uint8_t op; /* enum pms_op */
	/* The type that its value is given: 64 minus the width, and the sign. */
	uint8_t spare_bits;
	bool is_signed;
	bool at_return; /* it is the result, or a load that is made at the return */
};

/* When the value is known. */
enum pms_source { PMS_SOURCE_NONE, PMS_SOURCE_ARGUMENT, PMS_SOURCE_RESULT };

struct pms_expr {
	struct pms_step *steps;
	uint8_t count;
	uint8_t source; /* enum pms_source */
	bool reads_memory;
	/* `ret`, or an argument and loads at fixed offsets. The fast probes can follow those. */
	bool is_chain;
};

/*
 * What pms_expr_parse() returns for an expression that names a parameter or a field. Only the tool
 * can resolve those, from debug information.
 */
extern const char pms_expr_needs_types[];

/*
 * Returns NULL, or an error message. With `is_integer`, an expression of one term with no type is
 * an :i32. The steps are taken from the pool.
 */
const char *pms_expr_parse(struct pms_expr *expr, const char *text, bool is_integer,
			   struct pms_pool *pool);
/* The addresses of globals do not count. */
bool pms_expr_equal(const struct pms_expr *a, const struct pms_expr *b);
/* Gives the expression steps of its own, from this pool. False when memory runs out. */
bool pms_expr_keep(struct pms_expr *expr, struct pms_pool *pool);

/* The length of the name that the text begins with, which may have :: in it; or 0. */
size_t pms_expr_name_length(const char *text);
/* Whether the text begins with ->, . or [, after any spaces. */
bool pms_expr_goes_on_to_field(const char *text);
/* Whether the name at `text` is ret, argN, after( or delta(. */
bool pms_expr_is_keyword(const char *text);

/* The step that gives the expression its type. */
PMS_INLINE const struct pms_step *pms_expr_last(const struct pms_expr *expr)
{
	return &expr->steps[expr->count - 1];
}

/* Whether it has steps to run at the return, beyond taking the result. */
PMS_INLINE bool pms_expr_ends_in_return(const struct pms_expr *expr)
{
	return expr->source == PMS_SOURCE_RESULT && !expr->is_chain;
}
