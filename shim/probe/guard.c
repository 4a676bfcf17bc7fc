#include "probe/guard.h"

#include "rt/sys.h"
#include "stats/calls.h"
#include "thread/stacks.h"

/* A handler on the same stack starts at least a signal frame further down. */
#define SIGNAL_FRAME_LEAST 512

static bool undeferred_handlers;

void pms_guard_note_undeferred_handler(void)
{
	pms_publish(&undeferred_handlers, true);
}

static bool probe_is_on_the_stack(uintptr_t guard)
{
	uintptr_t witness = pms_arch_probe_witness(guard);

	return pms_sys_readable(witness) && pms_arch_is_probe_witness(*(const uintptr_t *)witness);
}

static bool handler_could_be_at(const struct pms_thread *thread, uintptr_t here, uintptr_t guard)
{
	stack_t stack = {0};

	if (pms_stacks_is_signal_stack(here) != pms_stacks_is_signal_stack(guard))
		return pms_stacks_is_signal_stack(here);
	if (here + SIGNAL_FRAME_LEAST <= guard)
		return true;
	if (pms_stacks_is_own(thread, here) || pms_stacks_is_signal_stack(here))
		return false;
	/* A signal stack that was set behind our back. */
	pms_sys(SYS_sigaltstack, 0, &stack);
	return stack.ss_flags & SS_ONSTACK &&
	       !pms_within(guard, (uintptr_t)stack.ss_sp, stack.ss_size);
}

static bool handler_could_be_running(void)
{
	uint64_t blocked = 0;

	pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, 0, &blocked, 8);
	return blocked || pms_load(&undeferred_handlers);
}

bool pms_guard_is_held(struct pms_thread *thread, uintptr_t here)
{
	uintptr_t guard = thread->guard;

	if (handler_could_be_at(thread, here, guard) && probe_is_on_the_stack(guard) &&
	    handler_could_be_running())
		return true;
	thread->guard = here;
	pms_barrier();
	pms_calls_recover(thread, guard);
	return false;
}
