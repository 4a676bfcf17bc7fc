#include "probe/leaving.h"

#include <setjmp.h>

#include "probe/nesting.h"
#include "probe/return.h"
#include "thread/readings.h"
#include "unwind/unwinders.h"

/* glibc stores a stack pointer xor-ed with this secret, which is the same in all threads. */
static uintptr_t pointer_guard;
static bool knows_pointer_guard;

/* Runs work(thread, address) as a slow probe, if the thread has open calls and is in no probe. */
static void as_probe(void (*work)(struct pms_thread *, uintptr_t), uintptr_t address)
{
	struct pms_thread *thread = pms_thread_existing();
	/*
	 * A later probe looks for this, to tell whether the guard's holder is still on the stack.
	 */
	struct pms_regs regs;

	if (!thread || thread->guard || !pms_calls_any_open(&thread->calls))
		return;
	pms_publish(&regs.thread, (const void *)thread);
	pms_guard_take(thread, pms_regs_frame(&regs));
	if (!pms_load(&pms_process.stopped)) {
		pms_readings_pause(thread);
		pms_nesting_drop_orphaned(thread);
		work(thread, address);
		pms_nesting_follow_top(thread);
		pms_readings_resume(thread);
	}
	pms_guard_release(thread);
}

/* A chain of tail calls has one thunk, so it is closed together. */
static void pass_thunk(struct pms_thread *thread, uintptr_t here)
{
	uintptr_t frame;

	if (!pms_nesting_find_thrown_through(thread, here))
		return;
	for (frame = thread->calls.top->frame; thread->calls.top->frame == frame;)
		pms_return_close_paused(thread, NULL);
}

/*
 * The unwinder calls this as it searches for a handler, and again once the callee's destructors
 * have run.
 */
static _Unwind_Reason_Code personality(int version, _Unwind_Action actions,
				       _Unwind_Exception_Class language,
				       struct _Unwind_Exception *exception,
				       struct _Unwind_Context *context)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	(void)version, (void)language;
	if (actions & _UA_CLEANUP_PHASE)
		as_probe(pass_thunk, here);
	return pms_unwinders_pass(
		(struct pms_throw){actions, exception, context, __builtin_return_address(0)},
		&pms_leaving_personality);
}

_Unwind_Personality_Fn pms_leaving_personality = personality;

static void jump_to(struct pms_thread *thread, uintptr_t stack_pointer)
{
	while (pms_nesting_jump_leaves_top(thread, stack_pointer))
		pms_return_close_paused(thread, NULL);
}

void pms_leaving_before_jump(const struct pms_regs *regs)
{
	const uintptr_t *buffer = (const uintptr_t *)pms_regs_argument(regs, 0);

	if (knows_pointer_guard)
		as_probe(jump_to, pms_arch_guarded_stack_pointer(buffer) ^ pointer_guard);
}

static PMS_NOINLINE uintptr_t find_pointer_guard(void)
{
	jmp_buf buffer;

	_setjmp(buffer);
	return pms_arch_guarded_stack_pointer((const uintptr_t *)buffer) ^ pms_arch_stack_pointer();
}

static PMS_NOINLINE uintptr_t find_pointer_guard_deeper(void)
{
	volatile char padding[1000];

	padding[0] = 0;
	return find_pointer_guard() + padding[0];
}

/* If a jmp_buf is laid out as expected, two depths of the stack give the same secret. */
void pms_leaving_init(void)
{
	pointer_guard = find_pointer_guard();
	knows_pointer_guard = find_pointer_guard_deeper() == pointer_guard;
}
