#include "attach/tracee.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "attach/regset.h"
#include "live/proc.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

#define TICK_SIGNAL SIGRTMIN
#define TICK_NS 5000000
#define STOP_WAIT_NS (2 * PMS_NS_PER_SECOND)
#define SYSCALL_STOP (SIGTRAP | 0x80)

struct job {
	enum outcome (*work)(void *);
	void *data;
	enum outcome outcome;
};

uint64_t tracer_now(void)
{
	return pms_sys_clock_ns(CLOCK_MONOTONIC);
}

static void on_tick(int number)
{
	(void)number;
}

static void *do_job(void *data)
{
	struct job *job = data;
	sigset_t tick;

	sigemptyset(&tick);
	sigaddset(&tick, TICK_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
	prctl(PR_SET_TIMERSLACK, 1);
	/* Where this is allowed, a thread that is released cannot delay the release of the next. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1});
	job->outcome = job->work(job->data);
	return NULL;
}

/* waitid() has no timeout, so this thread interrupts it at intervals. Ctrl-C has to wait. */
enum outcome tracer_run(enum outcome (*work)(void *), void *data)
{
	struct job job = {work, data, OUTCOME_FAILED};
	sigset_t all, before;
	pthread_t thread;
	int error;

	sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = on_tick}, NULL);
	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	error = pthread_create(&thread, NULL, do_job, &job);
	if (error)
		complain("ptrace: its thread cannot be started: %s; check 'ulimit -a'",
			 strerror(error));
	while (!error) {
		uint64_t due = pms_sys_clock_ns(CLOCK_REALTIME) + TICK_NS;
		struct timespec until = to_timespec(due);

		if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
			break;
		pthread_kill(thread, TICK_SIGNAL);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return job.outcome;
}

bool tracee_syscall_waits(long number)
{
	/* clang-format off */
	static const long waits[] = {
#ifdef SYS_epoll_wait
		SYS_epoll_wait, SYS_pause, SYS_poll, SYS_select,
#endif
		SYS_accept, SYS_accept4, SYS_clock_nanosleep, SYS_connect, SYS_epoll_pwait,
		SYS_epoll_pwait2, SYS_flock, SYS_io_getevents, SYS_io_pgetevents,
		SYS_io_uring_enter, SYS_mq_timedreceive, SYS_msgrcv, SYS_nanosleep, SYS_ppoll,
		SYS_pselect6, SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmmsg, SYS_recvmsg,
		SYS_restart_syscall, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_semop,
		SYS_semtimedop, SYS_sendfile, SYS_sendmmsg, SYS_sendmsg, SYS_sendto, SYS_splice,
		SYS_wait4, SYS_waitid, SYS_write, SYS_writev,
	};
	/* clang-format on */

	for (size_t i = 0; i < PMS_COUNT(waits); i++)
		if (waits[i] == number)
			return true;
	return false;
}

static enum outcome explain_denial(struct target *target, int tid)
{
	int tracer = (int)proc_status_number(tid, "TracerPid");
	char name[32];

	if (strchr("ZX", *proc_status(tid, "State")))
		return OUTCOME_ENDED;
	snprintf(name, sizeof(name), "%s", tracer ? proc_status(tracer, "Name") : "");
	if (*name && strcmp(name, "pmshim") != 0)
		return target_refuse(target, "%s (pid %d) is tracing it; detach that first", name,
				     tracer);
	return target_postpone(
		target,
		"ptrace was denied for thread %d; detach any debugger, and in a container allow ptrace, as with --cap-add SYS_PTRACE",
		tid);
}

enum outcome tracee_seize(struct target *target, struct tracee *tracee, int tid)
{
	*tracee = (struct tracee){.tid = tid};
	if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC) < 0)
		return errno == ESRCH ? OUTCOME_ENDED : explain_denial(target, tid);
	tracee->earlier = cpu_note_syscall(tid);
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	return OUTCOME_DONE;
}

bool tracee_resume(struct tracee *tracee, int request)
{
	tracee->is_stopped = false;
	return ptrace(request, tracee->tid, 0, 0) == 0;
}

/*
 * A stop is only looked at, never collected: collecting one clears its signal, which the thread
 * would then lose if the tool died. The main thread's exit is left for its parent.
 */
enum stop tracee_wait(const struct target *target, struct tracee *tracee, int request,
		      uint64_t deadline)
{
	for (;;) {
		bool is_due = tracer_now() >= deadline;
		siginfo_t info = {0};

		if (waitid(P_PID, tracee->tid, &info,
			   WEXITED | WSTOPPED | WNOWAIT | __WALL | (is_due ? WNOHANG : 0)) < 0 &&
		    errno != EINTR)
			return STOP_GONE;
		if (!info.si_pid && is_due)
			return STOP_NOT_YET;
		if (!info.si_pid)
			continue;
		if (info.si_code != CLD_TRAPPED && tracee->tid != target->pid)
			waitid(P_PID, tracee->tid, &info, WEXITED | __WALL);
		if (info.si_code != CLD_TRAPPED || info.si_status >> 8 == PTRACE_EVENT_EXEC)
			return STOP_GONE;
		if (info.si_status >> 8 == PTRACE_EVENT_STOP || info.si_status == SYSCALL_STOP) {
			tracee->is_stopped =
				regset_get(tracee->tid, NT_PRSTATUS, &tracee->registers,
					   sizeof(tracee->registers));
			return !tracee->is_stopped		? STOP_GONE
			       : info.si_status == SYSCALL_STOP ? STOP_AT_SYSCALL
								: STOP_INTERRUPTED;
		}
		/* Any stop cancels a request to stop. */
		if (request == PTRACE_INTERRUPT)
			ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
		ptrace(request == PTRACE_SYSCALL ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, 0,
		       (long)info.si_status);
	}
}

/* Some waits fail with EINTR after any stop, although no handler has run: see signal(7). */
enum stop tracee_await(const struct target *target, struct tracee *tracee, uint64_t deadline)
{
	enum stop stop = tracee_wait(target, tracee, PTRACE_INTERRUPT, deadline);

	if (stop == STOP_INTERRUPTED &&
	    tracee_syscall_waits(cpu_failed_syscall(target, &tracee->registers, tracee->earlier)))
		cpu_restart_syscall(tracee->tid, &tracee->registers, tracee->earlier);
	return stop;
}

enum outcome tracee_stop(struct target *target, struct tracee *tracee, int tid)
{
	enum outcome outcome = tracee_seize(target, tracee, tid);

	if (outcome == OUTCOME_FAILED || outcome == OUTCOME_AGAIN)
		return outcome;
	if (outcome == OUTCOME_DONE &&
	    tracee_await(target, tracee, tracer_now() + STOP_WAIT_NS) == STOP_INTERRUPTED &&
	    target_is_unchanged(target))
		return OUTCOME_DONE;
	tracee_release(tracee);
	return target_postpone(
		target,
		"thread %d would not stop, as when it waits for a disk or for a vfork child; try again later",
		tid);
}

void tracee_release(struct tracee *tracee)
{
	if (tracee->is_stopped)
		tracee_resume(tracee, PTRACE_DETACH);
}
