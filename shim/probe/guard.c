#include "probe/guard.h"

#include "probe/nesting.h"
#include "rt/sys.h"

/* A handler on the same stack starts at least a signal frame further down. */
#define SIGNAL_FRAME_LEAST 512

static bool undeferred_handlers;

void pms_guard_note_undeferred_handler(void)
{
	pms_publish(&undeferred_handlers, true);
}

/* Each trampoline stores the thread's address among the registers that it saves. */
static bool probe_is_on_stack(const struct pms_thread *thread, uintptr_t frame)
{
	const struct pms_regs *regs = pms_regs_at(frame);

	return pms_sys_may_be_readable((uintptr_t)&regs->thread) && regs->thread == thread;
}

static bool handler_could_be_at(const struct pms_thread *thread, uintptr_t here, uintptr_t guard)
{
	stack_t stack = {0};

	if (pms_stacks_is_signal_stack(here) != pms_stacks_is_signal_stack(guard))
		return pms_stacks_is_signal_stack(here);
	if (here + SIGNAL_FRAME_LEAST <= guard)
		return true;
	if (pms_stacks_is_own(&thread->cold->stacks, here) || pms_stacks_is_signal_stack(here))
		return false;
	/*
	 * The program may have set a signal stack by a bare system call, which the library did not
	 * see.
	 */
	pms_sys(SYS_sigaltstack, 0, &stack);
	return stack.ss_flags & SS_ONSTACK &&
	       !pms_within(guard, (uintptr_t)stack.ss_sp, stack.ss_size);
}

static bool handler_could_be_running(void)
{
	uint64_t blocked = 0;

	return pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, 0, &blocked, 8) < 0 || blocked ||
	       pms_load(&undeferred_handlers);
}

bool pms_guard_is_held(struct pms_thread *thread, uintptr_t here)
{
	uintptr_t guard = thread->guard;

	if (handler_could_be_at(thread, here, guard) && probe_is_on_stack(thread, guard) &&
	    handler_could_be_running())
		return true;
	pms_guard_take(thread, here);
	pms_nesting_recover(thread, guard);
	return false;
}
