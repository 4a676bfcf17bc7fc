#include "life/faults.h"

#include "thread/lent_stack.h"
#include "unwind/stubs.h"

bool pms_faults_is_in_stub(int number, const siginfo_t *info, void *context)
{
	return pms_faults_include(number) && info && context && info->si_code > 0 &&
	       pms_stubs_original(*pms_arch_interrupted_pc(context));
}

static void run_for_stub(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *info,
			 void *context)
{
	uintptr_t *pc = pms_arch_interrupted_pc(context);
	uintptr_t in_stub = *pc, original = pms_stubs_original(in_stub);

	*pc = original;
	/* For SIGFPE and SIGILL, the address of the fault is that of the instruction. */
	if ((uintptr_t)info->si_addr == in_stub)
		info->si_addr = (void *)original;
	pms_lent_stack_run_handler(handler, number, info, context);
	*pc = *pc == original ? in_stub : pms_stubs_copy(in_stub, *pc);
}

void pms_faults_run_handler(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *info,
			    void *context)
{
	if (pms_faults_is_in_stub(number, info, context))
		run_for_stub(handler, number, info, context);
	else
		pms_lent_stack_run_handler(handler, number, info, context);
}
