/*
 * Each wrapper calls the real function exactly once, so that a hook on that function counts
 * correctly.
 */
#include "life/interpose.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "life/ending.h"
#include "life/locking.h"
#include "life/sandbox.h"
#include "life/signals.h"
#include "probe/leaving.h"
#include "probe/nesting.h"
#include "rt/sys.h"
#include "thread/lent_stack.h"
#include "thread/thread.h"

/*
 * The wrappers of these functions run a callback and then jump to the real function. Unlike a call,
 * a jump works for functions that are variadic, return twice or never return.
 */
#define EACH_FORWARDED(X)                                                                          \
	X(_exit, before_exit)                                                                      \
	X(_Exit, before_exit)                                                                      \
	X(abort, before_abort)                                                                     \
	X(__assert_fail, before_abort)                                                             \
	X(execl, before_exec)                                                                      \
	X(execle, before_exec)                                                                     \
	X(execlp, before_exec)                                                                     \
	X(execv, before_exec)                                                                      \
	X(execve, before_exec)                                                                     \
	X(execveat, before_exec)                                                                   \
	X(execvp, before_exec)                                                                     \
	X(execvpe, before_exec)                                                                    \
	X(fexecve, before_exec)                                                                    \
	X(daemon, before_daemon)                                                                   \
	X(syscall, before_syscall)                                                                 \
	X(longjmp, pms_leaving_before_jump)                                                        \
	X(_longjmp, pms_leaving_before_jump)                                                       \
	X(siglongjmp, pms_leaving_before_jump)                                                     \
	X(__longjmp_chk, pms_leaving_before_jump)                                                  \
	X(setcontext, before_switch)                                                               \
	X(swapcontext, before_switch)

#define EACH_WRAPPED(X)                                                                            \
	X(sigaction)                                                                               \
	X(__sigaction)                                                                             \
	X(signal)                                                                                  \
	X(bsd_signal)                                                                              \
	X(ssignal)                                                                                 \
	X(sysv_signal)                                                                             \
	X(__sysv_signal)                                                                           \
	X(sigset)                                                                                  \
	X(sigaltstack)                                                                             \
	X(pthread_setname_np)                                                                      \
	X(mlockall)                                                                                \
	X(prctl)                                                                                   \
	X(clone)                                                                                   \
	X(setuid)                                                                                  \
	X(seteuid)                                                                                 \
	X(setreuid)                                                                                \
	X(setresuid)                                                                               \
	X(chroot)                                                                                  \
	X(pivot_root)                                                                              \
	X(unshare)                                                                                 \
	X(setns)                                                                                   \
	X(_Fork)                                                                                   \
	X(setrlimit)                                                                               \
	X(setrlimit64)                                                                             \
	X(prlimit)                                                                                 \
	X(prlimit64)

/* libc has this, but no header declares it. */
int pivot_root(const char *root, const char *old);

struct forward {
	struct pms_probe probe;
	const char *name;
	void (*before)(const struct pms_regs *regs);
};

static void before_exit(const struct pms_regs *regs)
{
	(void)regs;
	pms_ending_before_exit();
}

static void before_abort(const struct pms_regs *regs)
{
	(void)regs;
	pms_signals_before_abort();
}

static void before_exec(const struct pms_regs *regs)
{
	(void)regs;
	pms_ending_before_exec();
}

/*
 * daemon() makes the parent exit from inside libc, where no wrapper sees it, unless its fork fails.
 */
static void before_daemon(const struct pms_regs *regs)
{
	(void)regs;
	pms_ending_report("daemon", PMS_ENDING_MAYBE);
}

static void send_to(const struct pms_regs *regs, uintptr_t function)
{
	pms_regs_at(pms_regs_frame(regs))->resume = function;
}

static long watched_syscall(long number, long a, long b, long c, long d, long e, long f);

/* A child with another stack, or with its parent's, could not return through a wrapper. */
static bool returns_in_place(int number, const struct pms_regs *regs)
{
	enum { FLAGS_WORD = 0, STACK_WORD = 5 }; /* of struct clone_args */
	uint64_t flags = pms_regs_argument(regs, 1), stack = pms_regs_argument(regs, 2);

	if (number == SYS_clone3) {
		const uint64_t *words = (const uint64_t *)flags;

		if (!pms_sys_readable((uintptr_t)&words[FLAGS_WORD]) ||
		    !pms_sys_readable((uintptr_t)&words[STACK_WORD]))
			return false;
		flags = words[FLAGS_WORD];
		stack = words[STACK_WORD];
	}
	return (number != SYS_clone && number != SYS_clone3) ||
	       (!stack && !(flags & (CLONE_VM | CLONE_SETTLS)));
}

static void before_syscall(const struct pms_regs *regs)
{
	int number = (int)pms_regs_argument(regs, 0);

	if (number == SYS_exit_group)
		pms_ending_before_exit();
	else if (number == SYS_exit && pms_sys_tid() == pms_sys_pid())
		pms_ending_report("exit", PMS_ENDING_MAYBE);
	else if (number == SYS_execve || number == SYS_execveat)
		pms_ending_before_exec();
	else if (pms_sandbox_watches(number) && returns_in_place(number, regs))
		send_to(regs, (uintptr_t)watched_syscall);
}

static void before_switch(const struct pms_regs *regs)
{
	pms_nesting_switch_stacks(regs);
}

/*
 * Looks up the real function on first use: another library's constructor may call a wrapper before
 * our constructor has run.
 */
static uintptr_t find_real(uintptr_t *real, const char *name)
{
	if (!*real)
		*real = (uintptr_t)dlsym(RTLD_NEXT, name);
	return *real;
}

static void run_forward(struct pms_probe *probe, const struct pms_regs *regs)
{
	const struct forward *forward = (const struct forward *)probe;

	send_to(regs, find_real(&probe->resume, forward->name));
	forward->before(regs);
}

#define DEFINE_FORWARD(function, before)                                                           \
	static struct forward forward_##function = {PMS_PROBE_FOR_ACTION(run_forward), #function,  \
						    before};                                       \
	__attribute__((used)) struct pms_probe *const pms_forward_##function =                     \
		&forward_##function.probe;                                                         \
	PMS_ARCH_FORWARD(function, pms_forward_##function);
EACH_FORWARDED(DEFINE_FORWARD)

#define DEFINE_REAL(function) static uintptr_t real_##function;
EACH_WRAPPED(DEFINE_REAL)
#define REAL(function) ((__typeof__(&(function)))find_real(&real_##function, #function))

/*
 * glibc tells debuggers where a thread's descriptor has its id: the bits, the count and the offset.
 */
static bool find_tid(void)
{
	const uint32_t *field = dlsym(RTLD_NEXT, "_thread_db_pthread_tid");

	if (field)
		pms_sys_find_tid_at((const int *)(pthread_self() + field[2]));
	return field;
}

static int bare_execveat(int directory, const char *path, char **arguments, char **environment,
			 int flags)
{
	errno = (int)-pms_sys(SYS_execveat, directory, path, arguments, environment, flags);
	return -1;
}

/* glibc has these only since 2.34. A program that looks for one finds our wrapper, and calls it. */
static void supply_missing(void)
{
	if (!forward_execveat.probe.resume)
		forward_execveat.probe.resume = (uintptr_t)bare_execveat;
	if (!real__Fork)
		real__Fork = (uintptr_t)fork;
}

void pms_interpose_init(void)
{
	bool found = find_tid();

#define FIND_FORWARDED(function, before)                                                           \
	found &= !!find_real(&forward_##function.probe.resume, #function);
#define FIND_WRAPPED(function) found &= !!find_real(&real_##function, #function);
	EACH_FORWARDED(FIND_FORWARDED)
	EACH_WRAPPED(FIND_WRAPPED)
	supply_missing();
	pms_leaving_init();
	/* Clear the error, so that the program's next dlerror() does not return it. */
	if (!found)
		dlerror();
}

/* Signals */

static int change_action(__typeof__(&sigaction) real, int number, const struct sigaction *action,
			 struct sigaction *old)
{
	struct pms_kernel_sigaction hidden = pms_signals_hidden(number);
	int result = real(number, action, old);

	if (result == 0 && old && pms_signals_is_ours((uintptr_t)old->sa_handler)) {
		old->sa_handler = (sighandler_t)hidden.handler;
		old->sa_flags = (int)hidden.flags;
		old->sa_restorer = (void (*)(void))hidden.restorer;
		memcpy(&old->sa_mask, &hidden.mask, sizeof(hidden.mask));
	}
	if (result == 0 && action)
		pms_signals_review(number);
	return result;
}

static sighandler_t change_handler(uintptr_t real, int number, sighandler_t handler)
{
	struct pms_kernel_sigaction hidden = pms_signals_hidden(number);
	sighandler_t old = ((__typeof__(&signal))real)(number, handler);

	if (old != SIG_ERR)
		pms_signals_review(number);
	return pms_signals_is_ours((uintptr_t)old) ? (sighandler_t)hidden.handler : old;
}

#define DEFINE_ACTION_CHANGER(function)                                                            \
	PMS_EXPORT int function(int number, const struct sigaction *action, struct sigaction *old) \
	{                                                                                          \
		return change_action(REAL(function), number, action, old);                         \
	}

#define DEFINE_HANDLER_CHANGER(function)                                                           \
	PMS_EXPORT sighandler_t function(int number, sighandler_t handler)                         \
	{                                                                                          \
		return change_handler(find_real(&real_##function, #function), number, handler);    \
	}

DEFINE_ACTION_CHANGER(sigaction)
DEFINE_ACTION_CHANGER(__sigaction)
DEFINE_HANDLER_CHANGER(signal)
DEFINE_HANDLER_CHANGER(bsd_signal)
DEFINE_HANDLER_CHANGER(ssignal)
DEFINE_HANDLER_CHANGER(sysv_signal)
DEFINE_HANDLER_CHANGER(__sysv_signal)
DEFINE_HANDLER_CHANGER(sigset)

PMS_EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	/* Copy *stack first, because `old` may point to the same object. */
	bool readable = stack && pms_sys_may_be_readable((uintptr_t)stack);
	stack_t wanted = readable ? *stack : (stack_t){0};
	int result = REAL(sigaltstack)(stack, old);

	if (result == 0 && old && pms_lent_stack_is(old))
		*old = (stack_t){.ss_flags = SS_DISABLE};
	if (result == 0 && stack && !pms_process_is_borrowed())
		pms_stacks_set_signal_stack(&wanted);
	return result;
}

/* Processes */

struct clone_start {
	int (*function)(void *);
	void *argument;
	int flags;
};

/*
 * Runs a clone() child's function and then writes its report, because libc ends the child with a
 * bare system call that runs no exit handler.
 */
static int run_clone(void *data)
{
	struct clone_start start = *(const struct clone_start *)data;
	int status;

	pms_sandbox_in_child(start.flags);
	status = start.function(start.argument);
	pms_ending_before_exit();
	return status;
}

PMS_EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	struct clone_start start = {function, argument, flags};
	void *optional[3];
	va_list rest;

	va_start(rest, argument);
	for (size_t i = 0; i < PMS_COUNT(optional); i++)
		optional[i] = va_arg(rest, void *);
	va_end(rest);

	if (pms_header && function && !(flags & (CLONE_VM | CLONE_SETTLS)))
		return REAL(clone)(run_clone, stack, flags, &start, optional[0], optional[1],
				   optional[2]);
	if (pms_header && flags & CLONE_VM && !(flags & (CLONE_VFORK | CLONE_SETTLS)) &&
	    pms_self != &pms_thread_counting) {
		pms_thread_abandon();
		pms_warn(
			"clone: a thread's calls are now counted but not measured: it shares its thread-local storage with a child; pass CLONE_SETTLS, or use pthread_create");
	}
	return REAL(clone)(function, stack, flags, argument, optional[0], optional[1], optional[2]);
}

/* Memory */

PMS_EXPORT int mlockall(int flags)
{
	return pms_locking_lock_all(REAL(mlockall), flags);
}

/* Thread names */

static void after_naming(void)
{
	if (pms_header && pms_settings.values[PMS_SET_THREADS] && !pms_process_is_borrowed())
		pms_process_bump_epoch();
}

PMS_EXPORT int pthread_setname_np(pthread_t thread, const char *name)
{
	int result = REAL(pthread_setname_np)(thread, name);

	after_naming();
	return result;
}

PMS_EXPORT int prctl(int option, ...)
{
	struct pms_sandbox_call call = {.number = SYS_prctl, .arguments = {option}};
	long *values = call.arguments + 1;
	va_list rest;
	int result;

	va_start(rest, option);
	for (size_t i = 0; i < 4; i++)
		values[i] = va_arg(rest, long);
	va_end(rest);
	pms_sandbox_before(&call);
	result = REAL(prctl)(option, values[0], values[1], values[2], values[3]);
	pms_sandbox_after(&call, result);
	if (option == PR_SET_NAME)
		after_naming();
	return result;
}

/* Sandboxes */

/* The arguments after `parameters` and `arguments` are the system call that the function makes. */
#define DEFINE_WATCHED(function, parameters, arguments, number, ...)                               \
	PMS_EXPORT int function parameters                                                         \
	{                                                                                          \
		struct pms_sandbox_call call = {number, {__VA_ARGS__}, false, false, {0}};         \
		int result;                                                                        \
                                                                                                   \
		pms_sandbox_before(&call);                                                         \
		result = REAL(function) arguments;                                                 \
		pms_sandbox_after(&call, result);                                                  \
		return result;                                                                     \
	}

DEFINE_WATCHED(setuid, (uid_t user), (user), SYS_setuid, user)
DEFINE_WATCHED(seteuid, (uid_t user), (user), SYS_setuid, user)
DEFINE_WATCHED(setreuid, (uid_t real, uid_t user), (real, user), SYS_setreuid, real, user)
DEFINE_WATCHED(setresuid, (uid_t real, uid_t user, uid_t saved), (real, user, saved), SYS_setresuid,
	       real, user)
DEFINE_WATCHED(chroot, (const char *path), (path), SYS_chroot, 0)
DEFINE_WATCHED(pivot_root, (const char *root, const char *old), (root, old), SYS_pivot_root, 0)
DEFINE_WATCHED(unshare, (int flags), (flags), SYS_unshare, flags)
DEFINE_WATCHED(setns, (int fd, int flags), (fd, flags), SYS_setns, fd, flags)
DEFINE_WATCHED(_Fork, (void), (), SYS_clone, 0)
DEFINE_WATCHED(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit),
	       (resource, limit), SYS_setrlimit, resource, (long)limit)
DEFINE_WATCHED(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit),
	       (resource, limit), SYS_setrlimit, resource, (long)limit)
DEFINE_WATCHED(prlimit,
	       (pid_t pid, __rlimit_resource_t resource, const struct rlimit *limit,
		struct rlimit *old),
	       (pid, resource, limit, old), SYS_prlimit64, pid, resource, (long)limit)
DEFINE_WATCHED(prlimit64,
	       (pid_t pid, __rlimit_resource_t resource, const struct rlimit64 *limit,
		struct rlimit64 *old),
	       (pid, resource, limit, old), SYS_prlimit64, pid, resource, (long)limit)

static long watched_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	struct pms_sandbox_call call = {.number = (int)number, .arguments = {a, b, c, d, e, f}};
	long result;

	pms_sandbox_before(&call);
	result = ((__typeof__(&syscall))forward_syscall.probe.resume)(number, a, b, c, d, e, f);
	pms_sandbox_after(&call, result);
	return result;
}

/* GCC's shared ASan otherwise exits on finding a library preloaded ahead of it. */
PMS_EXPORT const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
	return "verify_asan_link_order=0";
}
