/* Runs the steps of an expression. A bad pointer does no harm. Context: hot path. */
#pragma once

#include "unwind/peek.h"

/* What an expression that ends at a call's return has read at its entry. */
struct pms_entry_values {
	struct pms_entry_values *next; /* for a call inside this one */
	const struct pms_expr *expr;
	uint64_t of_step[PMS_STEPS_MAX];
};

/* What pms_evaluate_at_entry() does for any expression but a chain. */
enum pms_peek pms_evaluate_steps(const struct pms_expr *expr, const struct pms_regs *regs,
				 struct pms_entry_values *kept, uint64_t *value);
enum pms_peek pms_evaluate_at_return(struct pms_entry_values *kept, const struct pms_regs *regs,
				     uint64_t *value);

PMS_INLINE uint64_t pms_step_narrow(const struct pms_step *step, uint64_t value)
{
	value <<= step->spare_bits;
	return step->is_signed ? (uint64_t)((int64_t)value >> step->spare_bits)
			       : value >> step->spare_bits;
}

/* *value is the address before the step's offset, and becomes what lies there. */
PMS_INLINE enum pms_peek pms_step_load(const struct pms_step *step, uint64_t *value)
{
	return *value ? pms_peek(*value + step->operand, 8 - step->spare_bits / 8, value, true)
		      : PMS_PEEK_NULL;
}

/* If the expression ends at the return, *value means nothing, and `kept` is filled in if given. */
PMS_INLINE enum pms_peek pms_evaluate_at_entry(const struct pms_expr *expr,
					       const struct pms_regs *regs,
					       struct pms_entry_values *kept, uint64_t *value)
{
	const struct pms_step *step = expr->steps, *last = pms_expr_last(expr);
	uint64_t top;

	if (!expr->is_chain || kept)
		return pms_evaluate_steps(expr, regs, kept, value);
	top = pms_regs_argument(regs, step->operand);
	while (step != last) {
		enum pms_peek result = pms_step_load(++step, &top);

		if (result)
			return result;
	}
	*value = pms_step_narrow(last, top);
	return PMS_PEEK_DONE;
}
