#include "thread/lent_stack.h"

#include <ucontext.h>

#include "rt/stack.h"
#include "rt/sys.h"
#include "segment/process.h"

/* The library needs little of this. The rest is for a handler that it has not been told of. */
#define LENT_SIZE (256 * PMS_KIB)
#define RED_ZONE 128

struct delivery {
	void (*handler)(int, siginfo_t *, void *);
	int number;
	siginfo_t *info;
	ucontext_t *context;
	uint64_t mask; /* the signals that are blocked while the handler runs */
};

static const stack_t no_stack = {.ss_flags = SS_DISABLE};
static struct pms_stack lent;
static bool is_out, is_withdrawn;
static PMS_TLS bool is_borrower;

static stack_t installed_stack(void)
{
	stack_t stack = {0};

	pms_sys(SYS_sigaltstack, 0, &stack);
	return stack;
}

void pms_lent_stack_offer(void)
{
	if (pms_load(&is_withdrawn) || is_borrower || pms_sys_tid() != pms_process.pid ||
	    installed_stack().ss_flags != SS_DISABLE ||
	    (!lent.low && !pms_stack_map(&lent, LENT_SIZE)))
		return;
	/*
	 * A thread that withdraws it now sets one flag and reads the other, in the reverse order.
	 */
	__atomic_store_n(&is_out, true, __ATOMIC_SEQ_CST);
	is_borrower = true;
	pms_sys(SYS_sigaltstack, (&(stack_t){.ss_sp = lent.low, .ss_size = LENT_SIZE}));
	pms_lent_stack_review();
}

bool pms_lent_stack_is(const stack_t *stack)
{
	return is_borrower && stack->ss_sp == lent.low;
}

bool pms_lent_stack_is_out(void)
{
	return __atomic_load_n(&is_out, __ATOMIC_SEQ_CST);
}

void pms_lent_stack_review(void)
{
	stack_t stack;

	if (!is_borrower || !__atomic_load_n(&is_withdrawn, __ATOMIC_SEQ_CST))
		return;
	stack = installed_stack();
	pms_publish(&is_out, pms_lent_stack_is(&stack) && pms_sys(SYS_sigaltstack, &no_stack) < 0);
}

void pms_lent_stack_withdraw(void)
{
	bool is_news = !__atomic_exchange_n(&is_withdrawn, true, __ATOMIC_SEQ_CST);

	pms_lent_stack_review();
	if (is_news && pms_lent_stack_is_out())
		pms_process_bump_epoch();
}

static bool is_on_lent_stack(uintptr_t address)
{
	return is_borrower && pms_within(address, (uintptr_t)lent.low, LENT_SIZE);
}

/* The signal's frame stays on the lent stack, so the kernel must put no other frame there. */
static void deliver(void *data)
{
	const struct delivery *delivery = data;

	pms_sys(SYS_sigaltstack, &no_stack);
	delivery->context->uc_stack = no_stack;
	pms_sys_restore_signals(delivery->mask);
	delivery->handler(delivery->number, delivery->info, delivery->context);
}

void pms_lent_stack_run_handler(void (*handler)(int, siginfo_t *, void *), int number,
				siginfo_t *info, void *context)
{
	struct delivery delivery = {handler, number, info, context, 0};
	uint64_t all = ~0ULL;

	if (!is_on_lent_stack((uintptr_t)context) ||
	    is_on_lent_stack(pms_arch_interrupted_sp(context))) {
		handler(number, info, context);
		return;
	}
	/*
	 * Faults are blocked too. If the thread's stack has overflowed, it dies as it would have.
	 */
	pms_sys(SYS_rt_sigprocmask, SIG_SETMASK, &all, &delivery.mask, sizeof(all));
	pms_arch_call_on_stack(deliver, &delivery,
			       (void *)(pms_arch_interrupted_sp(context) - RED_ZONE));
}
