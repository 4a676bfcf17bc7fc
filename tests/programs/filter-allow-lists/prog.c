#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "filter.h"
#include "worker.h"

#define BARE_MINIMUM ALLOW_CALL(SYS_write), ALLOW_CALL(SYS_exit_group), ALLOW_CALL(SYS_exit)
#define KILL OTHERWISE(SECCOMP_RET_KILL_PROCESS)

static atomic_int stage;
static int *volatile nowhere = (int *)8;

OPAQUE int in_strict_mode(int n)
{
	return n * 1000 + 2;
}

OPAQUE int in_thread(int n)
{
	return n * 1000 + 3;
}

OPAQUE int keyed(int n)
{
	return n * 1000 + 4;
}

OPAQUE int named(const char *name)
{
	return name ? 1000 : 5;
}

static void must(long result)
{
	if (result)
		abort();
}

static void confine(unsigned action)
{
	must(INSTALL_FILTER(BARE_MINIMUM, OTHERWISE(action)));
}

/* As libseccomp does it: by syscall(), after probes that fail. */
static void confine_all_threads(void)
{
	struct sock_filter rules[] = {BARE_MINIMUM, KILL};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};

	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) != -1);
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) != -1);
	must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
}

static void *call_when_told(void *count)
{
	stage = 1;
	while (stage != 2)
		;
	for (long i = 0; i < (long)count; i++)
		in_thread(0);
	stage = 3;
	for (;;)
		;
	return NULL;
}

static void confine_with_a_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, call_when_told, (void *)1000);
	while (stage != 1)
		;
	confine_all_threads();
	stage = 2;
	while (stage != 3)
		;
}

static void *confine_itself(void *unused)
{
	confine(SECCOMP_RET_KILL_PROCESS);
	for (int i = 0; i < 10; i++)
		in_thread(i);
	syscall(SYS_exit, 0);
	return unused;
}

static void run_confined_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 2; i++) {
		pthread_create(&thread, NULL, confine_itself, NULL);
		pthread_join(thread, NULL);
	}
}

static void on_forbidden_call(int number)
{
	(void)number;
	_exit(write(1, "trapped\n", 8) > 0);
}

static void use_keys_and_names(void)
{
	char *heap = strdup("heap");

	confine(SECCOMP_RET_KILL_PROCESS);
	for (int i = 0; i < 3000; i++)
		keyed(i);
	named("static");
	named(heap);
	named((const char *)0x123456789000);
}

static void be_strict(int by_prctl)
{
	must(by_prctl ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0)
		      : syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, NULL));
	for (int i = 0; i < 10; i++)
		in_strict_mode(i);
}

/* The kernel refuses strict mode under a filter, such as a container's. */
static void be_strict_or_nearly(int by_prctl)
{
	if (prctl(PR_GET_SECCOMP) == 0)
		be_strict(by_prctl);
	else
		for (int i = 0; i < 10; i++)
			in_strict_mode(i);
}

static void confine_a_vfork_child(void)
{
	work_times(5);
	if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		confine(SECCOMP_RET_KILL_PROCESS); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	wait(NULL);
	work_times(5);
}

static void fail_to_confine(void)
{
	must(!install_rules((struct sock_filter[]){KILL, LOAD(nr)}, 2));
}

int main(void)
{
	IN_WORKER(confine(SECCOMP_RET_KILL_PROCESS), work_times(10));
	IN_WORKER(work_times(5), confine(SECCOMP_RET_ERRNO | EPERM), work_times(5), exit(3));
	IN_WORKER(confine(SECCOMP_RET_ERRNO | 0), work_times(10), exit(3));
	IN_WORKER(signal(SIGSYS, on_forbidden_call), confine(SECCOMP_RET_TRAP), work_times(10));
	IN_WORKER(confine(SECCOMP_RET_TRAP), work_times(10), getppid());
	IN_WORKER(confine(SECCOMP_RET_KILL_PROCESS), work_times(10), *nowhere = 0);
	IN_WORKER(must(INSTALL_FILTER(KILL_ON(SYS_tgkill), KILL_ON(SYS_rt_tgsigqueueinfo))),
		  work_times(10), kill(getpid(), SIGTERM));
	IN_WORKER(must(INSTALL_FILTER(KILL_ON(SYS_openat))),
		  must(INSTALL_FILTER(KILL_ON(SYS_gettid))), work_times(10));
	IN_WORKER(must(INSTALL_FILTER(KILL_ON(SYS_renameat), KILL_ON(SYS_renameat2))),
		  work_times(10));
	IN_WORKER(fail_to_confine(), work_times(10), raise(SIGTERM));
	IN_WORKER(confine_a_vfork_child());
	IN_WORKER(confine_with_a_thread());
	IN_WORKER(run_confined_threads());
	IN_WORKER(use_keys_and_names());
	IN_WORKER(be_strict_or_nearly(1), syscall(SYS_exit, 4));
	IN_WORKER(be_strict_or_nearly(0), _exit(5));
	return 0;
}
