#include "life/signals.h"

#include <pthread.h>
#include <ucontext.h>

#include "counters/counters.h"
#include "counters/valgrind.h"
#include "life/ending.h"
#include "life/faults.h"
#include "probe/guard.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "rt/valgrind.h"
#include "thread/lent_stack.h"
#include "unwind/peek.h"

/* An instruction that raises one of these raises it again when the handler returns. */
#define REPEATING_FAULTS                                                                           \
	(PMS_SIGNAL_BIT(SIGSEGV) | PMS_SIGNAL_BIT(SIGBUS) | PMS_SIGNAL_BIT(SIGILL) |               \
	 PMS_SIGNAL_BIT(SIGFPE))
#define FAULTS (REPEATING_FAULTS | PMS_SIGNAL_BIT(SIGTRAP) | PMS_SIGNAL_BIT(SIGSYS))
/* The signals that can be caught, and kill by default. */
#define FATAL                                                                                      \
	(~(PMS_SIGNAL_BIT(SIGKILL) | PMS_SIGNAL_BIT(SIGSTOP) | PMS_SIGNAL_BIT(SIGTSTP) |           \
	   PMS_SIGNAL_BIT(SIGTTIN) | PMS_SIGNAL_BIT(SIGTTOU) | PMS_SIGNAL_BIT(SIGCONT) |           \
	   PMS_SIGNAL_BIT(SIGCHLD) | PMS_SIGNAL_BIT(SIGURG) | PMS_SIGNAL_BIT(SIGWINCH)))
#define SIGNALS 64

typedef void (*full_handler)(int, siginfo_t *, void *);

static struct pms_kernel_sigaction hidden[SIGNALS + 1];
/*
 * Whether the process is the first of its pid namespace, as in a container, and how it came to be.
 */
static enum role { NOT_INIT, STARTED_AS_INIT, FORKED_AS_INIT } role;
static PMS_TLS bool is_aborting;

static long change_action(int number, const struct pms_kernel_sigaction *to,
			  struct pms_kernel_sigaction *from)
{
	return pms_sys(SYS_rt_sigaction, number, to, from, sizeof(uint64_t));
}

static void report(int number, enum pms_finality finality)
{
	char how[16];

	pms_format(how, sizeof(how), "signal %d", number);
	pms_ending_report(how, finality);
}

static bool may_be_ours(int number)
{
	return (number == PMS_ARCH_COUNTER_FAULT && pms_setup_reads_may_fault()) ||
	       ((number == SIGSEGV || number == SIGBUS) && pms_peek_may_fault());
}

/* A stand-in needs these calls to let the signal kill. Without them the kernel is left to it. */
static bool filters_allow_stand_in(int number)
{
	return !pms_seccomp_is_used() ||
	       (pms_seccomp_all_allow(SYS_rt_sigaction, number, 1, 0, sizeof(uint64_t)) &&
		pms_seccomp_all_allow(SYS_tgkill, pms_sys_pid(), pms_sys_tid(), number) &&
		pms_seccomp_all_allow(SYS_rt_sigreturn));
}

/*
 * The kernel drops a signal to pid 1 that is at its default, unless a fault raised it. A handler
 * would let the signal interrupt a system call.
 */
static bool wants_stand_in(int number)
{
	/* Valgrind keeps the last signal for itself, and warns of a handler for it. */
	if (!(FATAL & PMS_SIGNAL_BIT(number)) || !filters_allow_stand_in(number) ||
	    (number == SIGNALS && pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0)))
		return false;
	return role == NOT_INIT || may_be_ours(number) ||
	       (role == STARTED_AS_INIT && REPEATING_FAULTS & PMS_SIGNAL_BIT(number));
}

/*
 * If the library's own read of a counter or of the program's memory raised the signal, skips that
 * read and returns true.
 */
static bool skip_forbidden_read(int number, const siginfo_t *info, void *context)
{
	if (!info || info->si_code <= 0)
		return false;
	if ((number == SIGSEGV || number == SIGBUS) && pms_arch_skip_peek(context))
		return true;
	if (number != PMS_ARCH_COUNTER_FAULT || !pms_arch_skip_counter(context))
		return false;
	pms_group_note_fault();
	if (pms_thread_existing())
		pms_page_cache_invalidate(&pms_self->page_cache);
	pms_setup_give_up_user_reads();
	return true;
}

/*
 * The handler that replaces a fatal default action. It writes the report and then raises the signal
 * again, to be delivered at the same instruction, so that the core dump is unchanged.
 */
static void at_default(int number, siginfo_t *info, void *context)
{
	int pid = pms_sys_pid(), tid = pms_sys_tid();

	if (skip_forbidden_read(number, info, context))
		return;
	if (pid == 1 && !(FAULTS & PMS_SIGNAL_BIT(number) && info && info->si_code > 0)) {
		if (role == NOT_INIT)
			pms_signals_after_fork();
		return;
	}
	report(number, PMS_ENDING_FATAL);
	change_action(number, &(struct pms_kernel_sigaction){0}, NULL);
	if (!info || pms_sys(SYS_rt_tgsigqueueinfo, pid, tid, number, info) < 0)
		pms_sys(SYS_tgkill, pid, tid, number);
	/*
	 * Unblock the signal in the mask that is restored on return: after sigsuspend(), it may be
	 * blocked there.
	 */
	if (context)
		*(uint64_t *)&((ucontext_t *)context)->uc_sigmask &= ~PMS_SIGNAL_BIT(number);
}

static void stand_in(int number, const struct pms_kernel_sigaction *action, uintptr_t before);

/*
 * Wraps a handler of the program's in three cases: the signal could be a fault in the library's own
 * read, it could arrive on the lent stack, or the default action returns without a call to
 * sigaction(), as with SA_RESETHAND or abort().
 */
static void around_handler(int number, siginfo_t *info, void *context)
{
	struct pms_kernel_sigaction action = hidden[number];
	bool aborts = number == SIGABRT && is_aborting;

	/* The handler may leave abort() by a jump. */
	is_aborting &= !aborts;
	if (skip_forbidden_read(number, info, context)) {
		if (action.flags & SA_RESETHAND)
			stand_in(number, &action, (uintptr_t)SIG_DFL);
		return;
	}
	if (action.flags & SA_RESETHAND) {
		pms_signals_review(number);
		/* The kernel reset the handler but kept our flags. The program must see its own. */
		if (hidden[number].handler == (uintptr_t)SIG_DFL)
			hidden[number].flags = action.flags;
	}
	if (action.handler == (uintptr_t)SIG_DFL) {
		at_default(number, NULL, context);
		return;
	}
	pms_faults_run_handler((full_handler)action.handler, number, info, context);
	/*
	 * abort() is about to restore the default action, bypassing our wrappers, and raise SIGABRT
	 * again.
	 */
	if (number == SIGABRT)
		report(number, aborts ? PMS_ENDING_SOON : PMS_ENDING_MAYBE);
}

/* Unless the fault concerns the library, this is a tail call and leaves no frame of its own. */
static void before_fault_handler(int number, siginfo_t *info, void *context)
{
	full_handler handler = (full_handler)hidden[number].handler;

	if (!handler || may_be_ours(number) || pms_faults_is_in_stub(number, info, context))
		handler = around_handler;
	handler(number, info, context);
}

bool pms_signals_is_ours(uintptr_t handler)
{
	return handler == (uintptr_t)at_default || handler == (uintptr_t)around_handler ||
	       handler == (uintptr_t)before_fault_handler;
}

struct pms_kernel_sigaction pms_signals_hidden(int number)
{
	return hidden[number >= 1 && number <= SIGNALS ? number : 0];
}

static bool could_meet_lent_stack(const struct pms_kernel_sigaction *action)
{
	return action->handler != (uintptr_t)SIG_DFL && action->flags & SA_ONSTACK &&
	       pms_lent_stack_is_out();
}

static void stand_in(int number, const struct pms_kernel_sigaction *action, uintptr_t before)
{
	struct pms_kernel_sigaction ours = *action, replaced = *action;

	if (action->handler == (uintptr_t)SIG_DFL) {
		ours = (struct pms_kernel_sigaction){.handler = (uintptr_t)at_default,
						     .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
						     .mask = ~(FAULTS & ~PMS_SIGNAL_BIT(number))};
		pms_arch_complete_sigaction(&ours);
	} else if (action->flags & SA_RESETHAND || number == SIGABRT ||
		   could_meet_lent_stack(action)) {
		ours.handler = (uintptr_t)around_handler;
		ours.flags |= SA_SIGINFO;
	} else if (pms_faults_include(number)) {
		ours.handler = (uintptr_t)before_fault_handler;
		ours.flags |= SA_SIGINFO;
	} else {
		return;
	}
	hidden[number] = *action;
	change_action(number, &ours, &replaced);
	/* Another thread installed a handler since we read the action, so put that one back. */
	if (replaced.handler != before && !pms_signals_is_ours(replaced.handler))
		change_action(number, &replaced, NULL);
}

void pms_signals_review(int number)
{
	struct pms_kernel_sigaction action = {0};

	if (!pms_header || pms_process_is_borrowed() || change_action(number, NULL, &action) < 0 ||
	    pms_signals_is_ours(action.handler) || action.handler == (uintptr_t)SIG_IGN)
		return;
	if (action.handler != (uintptr_t)SIG_DFL && action.flags & SA_NODEFER)
		pms_guard_note_undeferred_handler();
	if (action.handler != (uintptr_t)SIG_DFL && pms_faults_include(number))
		pms_valgrind_expect_faults();
	if (action.handler != (uintptr_t)SIG_DFL && action.flags & SA_ONSTACK)
		pms_lent_stack_withdraw();
	if (action.handler == (uintptr_t)SIG_DFL
		    ? wants_stand_in(number)
		    : FATAL & PMS_SIGNAL_BIT(number) || could_meet_lent_stack(&action))
		stand_in(number, &action, action.handler);
}

void pms_signals_review_all(void)
{
	for (int number = 1; number <= SIGNALS; number++) {
		struct pms_kernel_sigaction action = {0};

		if (wants_stand_in(number))
			pms_signals_review(number);
		else if (change_action(number, NULL, &action) == 0 &&
			 action.handler == (uintptr_t)at_default)
			change_action(number, &hidden[number], NULL);
	}
}

void pms_signals_after_fork(void)
{
	enum role before = role;

	role = pms_sys_pid() == 1 ? FORKED_AS_INIT : NOT_INIT;
	if (pms_header && role != before)
		pms_signals_review_all();
}

void pms_signals_before_abort(void)
{
	is_aborting = true;
}

void pms_signals_init(void)
{
	role = pms_sys_pid() == 1 ? STARTED_AS_INIT : NOT_INIT;
	pthread_atfork(NULL, NULL, pms_signals_after_fork);
	pms_signals_review_all();
}

void pms_signals_catch_own_faults(void)
{
	for (int number = 1; number <= SIGNALS; number++)
		if (may_be_ours(number))
			pms_signals_review(number);
}
