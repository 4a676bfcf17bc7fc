/* Stacks for the library's own work, which may need more room than the thread has left. */
#pragma once

#include "arch/arch.h"

/* All zeros until it is mapped. */
struct pms_stack {
	char *low, *top;
	uintptr_t valgrind_id;
};

/* Maps at least `size` bytes, with a guard page below them. False without memory. */
bool pms_stack_map(struct pms_stack *stack, size_t size);
/* Does nothing for a stack that is not mapped. */
void pms_stack_unmap(struct pms_stack *stack);
/* Context: setup, before any stack is mapped. */
void pms_stack_hide_from_valgrind(void);
