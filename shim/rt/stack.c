#include "rt/stack.h"

#include <sys/mman.h>

#include "rt/sys.h"
#include "rt/valgrind.h"

static bool are_hidden;

void pms_stack_hide_from_valgrind(void)
{
	are_hidden = true;
}

bool pms_stack_map(struct pms_stack *stack, size_t size)
{
	size_t whole = pms_page_size + pms_round_up(size, pms_page_size);
	char *guard = pms_sys_map(whole);

	/* A filter may forbid mprotect, and the stack then does without its guard. */
	if (!guard || pms_sys_protect((uintptr_t)guard, pms_page_size, PROT_NONE) == -ENOMEM) {
		pms_sys_unmap(guard, whole);
		return false;
	}
	*stack = (struct pms_stack){.low = guard + pms_page_size, .top = guard + whole};
	/* Otherwise Memcheck takes a move to this stack for one huge frame on the old one. */
	if (!are_hidden)
		stack->valgrind_id =
			pms_valgrind_ask(PMS_VALGRIND_REGISTER_STACK, (uintptr_t)stack->low,
					 (uintptr_t)stack->top - 1);
	return true;
}

void pms_stack_unmap(struct pms_stack *stack)
{
	if (!stack->low)
		return;
	if (!are_hidden)
		pms_valgrind_ask(PMS_VALGRIND_FORGET_STACK, stack->valgrind_id, 0);
	pms_sys_unmap(stack->low - pms_page_size, stack->top - stack->low + pms_page_size);
	*stack = (struct pms_stack){0};
}
