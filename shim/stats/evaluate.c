#include "stats/evaluate.h"

PMS_INLINE uint64_t operate(const struct pms_step *step, uint64_t left, uint64_t right)
{
	/* With the top bits flipped, an unsigned comparison is a signed one. */
	uint64_t flip = step->operand ? 0 : 1ULL << 63;

	switch (step->op) {
	case PMS_OP_MULTIPLY:
		return left * right;
	case PMS_OP_ADD:
		return left + right;
	case PMS_OP_SUBTRACT:
		return left - right;
	case PMS_OP_SHIFT:
		if (step->operand)
			return right < 64 ? left >> right : 0;
		return (uint64_t)((int64_t)left >> PMS_MIN(right, 63UL));
	case PMS_OP_LESS:
		return (left ^ flip) < (right ^ flip);
	case PMS_OP_GREATER:
		return (left ^ flip) > (right ^ flip);
	case PMS_OP_EQUAL:
		return left == right;
	case PMS_OP_UNEQUAL:
		return left != right;
	default:
		return left & right;
	}
}

/* Reads a register or memory. */
PMS_INLINE enum pms_peek fetch(const struct pms_step *step, const struct pms_regs *regs,
			       uint64_t *value)
{
	if (step->op == PMS_OP_LOAD)
		return pms_step_load(step, value);
	if (step->op == PMS_OP_ARGUMENT && step->operand >= PMS_ARCH_ARGUMENT_REGISTERS)
		return pms_peek(pms_regs_frame(regs) + PMS_ARCH_ENTRY_CFA +
					sizeof(uint64_t) *
						(step->operand - PMS_ARCH_ARGUMENT_REGISTERS),
				8 - step->spare_bits / 8, value, true);
	*value = step->op == PMS_OP_RESULT ? pms_regs_result(regs)
					   : pms_regs_argument(regs, step->operand);
	return PMS_PEEK_DONE;
}

/* The top of the stack is kept in `top`. The parser has made sure that the steps fit. */
PMS_INLINE enum pms_peek run(const struct pms_expr *expr, const struct pms_regs *regs,
			     struct pms_entry_values *kept, bool at_return, uint64_t *value)
{
	uint64_t stack[PMS_STEPS_MAX / 2 + 1], top = 0;
	unsigned depth = 0;

	for (unsigned i = 0; i < expr->count; i++) {
		const struct pms_step *step = &expr->steps[i];
		enum pms_peek result;

		if (step->op < PMS_OP_LOAD)
			stack[depth++] = top;
		if (step->op > PMS_OP_LOAD)
			top = operate(step, depth ? stack[--depth] : 0, top);
		else if (step->op <= PMS_OP_GLOBAL)
			top = step->operand;
		else if (step->at_return != at_return)
			top = at_return ? kept->of_step[i] : 0;
		else if ((result = fetch(step, regs, &top)))
			return result;
		top = pms_step_narrow(step, top);
		if (kept && !at_return)
			kept->of_step[i] = top;
	}
	*value = top;
	return PMS_PEEK_DONE;
}

enum pms_peek pms_evaluate_steps(const struct pms_expr *expr, const struct pms_regs *regs,
				 struct pms_entry_values *kept, uint64_t *value)
{
	if (kept)
		kept->expr = expr;
	return run(expr, regs, kept, false, value);
}

enum pms_peek pms_evaluate_at_return(struct pms_entry_values *kept, const struct pms_regs *regs,
				     uint64_t *value)
{
	return run(kept->expr, regs, kept, true, value);
}
