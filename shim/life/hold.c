/*
 * The threads need not be listed, which would take /proc and a descriptor. A real-time signal that
 * is sent to the process goes to some thread that does not block it. That thread sends another and
 * stays in the handler, so the signal reaches them all, those that are being created too.
 */
#include "life/hold.h"

#include <linux/futex.h>
#include <time.h>
#include <ucontext.h>

#include "rt/libc.h"
#include "rt/sys.h"
#include "thread/state.h"

/* glibc keeps these two signals for itself, and lets no program block them or wait for them. */
#define RETRY_SIGNAL 32
#define HOLD_SIGNAL 33
#define BOTH_SIGNALS (PMS_SIGNAL_BIT(RETRY_SIGNAL) | PMS_SIGNAL_BIT(HOLD_SIGNAL))

#define SIGNALS_AT_ONCE 64
#define STEP_NS 250000000
#define MOST_STEPS 240
#define STEPS_AFTER_REPORT 2
#define FIRST_RETRY_NS 10000
#define MOST_RETRIES 8

static bool is_writing;
static PMS_TLS bool is_exempt;
static PMS_TLS uint8_t retries;

static void send_one(void)
{
	pms_sys(SYS_kill, pms_sys_pid(), HOLD_SIGNAL);
}

/* Has the kernel interrupt this thread again in a few microseconds. */
static bool retry_soon(void)
{
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = RETRY_SIGNAL};
	struct itimerspec delay = {.it_value.tv_nsec = FIRST_RETRY_NS << retries};
	int timer = 0;

	event._sigev_un._tid = pms_sys_tid();
	return retries++ < MOST_RETRIES &&
	       pms_sys(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
	       pms_sys(SYS_timer_settime, timer, 0, &delay, 0) == 0;
}

static void stay_still(void)
{
	static uint32_t never_woken;

	for (int step = 0, after = 0; step < MOST_STEPS && after < STEPS_AFTER_REPORT; step++) {
		pms_sys(SYS_futex, &never_woken, FUTEX_WAIT_PRIVATE, 0,
			&(struct timespec){.tv_nsec = STEP_NS});
		after = pms_load(&is_writing) ? 0 : after + 1;
	}
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	uint64_t *mask = (uint64_t *)&((ucontext_t *)context)->uc_sigmask;

	(void)info;
	*mask |= PMS_SIGNAL_BIT(HOLD_SIGNAL);
	if (number == HOLD_SIGNAL)
		send_one();
	/* A thread that is inside a probe may be halfway through adding a call to a row. */
	if (is_exempt || (pms_self->guard && retry_soon()))
		return;
	stay_still();
	is_exempt = true;
}

/* A thread that could not block signals might be held with one of the library's locks. */
static bool filters_allow_holding(void)
{
	return pms_seccomp_all_allow(SYS_getpid) &&
	       pms_seccomp_all_allow(SYS_kill, pms_sys_pid(), HOLD_SIGNAL) &&
	       pms_seccomp_all_allow(SYS_futex, 1, FUTEX_WAIT_PRIVATE, 0, 1) &&
	       pms_seccomp_all_allow(SYS_rt_sigprocmask, SIG_BLOCK, 1, 1, 8) &&
	       pms_seccomp_all_allow(SYS_rt_sigreturn);
}

void pms_hold_begin(uint64_t *mask)
{
	struct pms_kernel_sigaction action = {.handler = (uintptr_t)on_signal,
					      .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
					      .mask = ~0ULL};

	if (pms_libc_is_single_threaded() || !filters_allow_holding())
		return;
	is_exempt = true;
	pms_publish(&is_writing, true);
	pms_arch_complete_sigaction(&action);
	if (pms_sys(SYS_rt_sigaction, RETRY_SIGNAL, &action, 0, sizeof(uint64_t)) < 0 ||
	    pms_sys(SYS_rt_sigaction, HOLD_SIGNAL, &action, 0, sizeof(uint64_t)) < 0)
		return;
	*mask |= BOTH_SIGNALS;
	for (int i = 0; i < SIGNALS_AT_ONCE; i++)
		send_one();
}

void pms_hold_end(void)
{
	pms_publish(&is_writing, false);
}
