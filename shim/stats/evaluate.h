/* Runs the steps of an expression. A bad pointer does no harm. Context: hot path. */
#pragma once

#include "unwind/peek.h"

/* What an expression that ends at a call's return has read at its entry. */
struct pms_entry_values {
	struct pms_entry_values *next; /* for a call inside this one */
	const struct pms_expr *expr;
	uint64_t of_step[PMS_STEPS_MAX];
};

/* If the expression ends at the return, *value means nothing, and `kept` is filled in if given. */
enum pms_peek pms_evaluate_at_entry(const struct pms_expr *expr, const struct pms_regs *regs,
				    struct pms_entry_values *kept, uint64_t *value);
enum pms_peek pms_evaluate_at_return(struct pms_entry_values *kept, const struct pms_regs *regs,
				     uint64_t *value);
