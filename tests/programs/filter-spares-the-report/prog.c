#include <pthread.h>
#include <signal.h>

#include "filter.h"
#include "worker.h"

#define KILL_ON_ALL INSTALL_FILTER(ALLOW_CALL(SYS_exit), OTHERWISE(SECCOMP_RET_KILL_PROCESS))
#define KILL_ON_SOME                                                                               \
	INSTALL_FILTER(KILL_ON(SYS_getpid), KILL_ON(SYS_gettid), KILL_ON(SYS_prctl),               \
		       KILL_ON(SYS_clock_gettime), KILL_ON(SYS_utimensat), KILL_ON(SYS_renameat2))

static void *confine_and_work(void *unused)
{
	work_times(KILL_ON_ALL ? 0 : 10);
	syscall(SYS_exit, 0);
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, confine_and_work, NULL);
	pthread_join(thread, NULL);
}

static void confine_and_fork(void)
{
	work_times(KILL_ON_SOME ? 0 : 10);
	IN_WORKER(work_times(10));
}

static void confine_a_vfork_child(void)
{
	work_times(10);
	if (vfork() == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		syscall(SYS_exit, KILL_ON_ALL); /* NOLINT(clang-analyzer-unix.Vfork) */
	wait(NULL);
}

int main(void)
{
	IN_WORKER(run_thread());
	IN_WORKER(confine_and_fork());
	IN_WORKER(confine_a_vfork_child());
	IN_WORKER(install_rules(
			  (struct sock_filter[]){OTHERWISE(SECCOMP_RET_KILL_PROCESS), LOAD(nr)}, 2),
		  work_times(10), raise(SIGTERM));
	return 0;
}
