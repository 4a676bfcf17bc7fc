/* endings HOW: makes ten calls and ends that way, inside a call, with another thread inside one
 * too. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "case.h"

static sem_t asleep;
static volatile int always = 1;

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

OPAQUE void *doze(void *unused)
{
	(void)unused;
	sem_post(&asleep);
	for (;;)
		pause();
}

OPAQUE int overflow(const volatile char *above)
{
	volatile char frame[512] = {*above};

	return always ? overflow(frame) + frame[1] : 0;
}

static void raise_again(int number)
{
	raise(number);
}

static void just_return(int number)
{
	(void)number;
}

static void suspend_with_signal_pending(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	raise(SIGTERM);
	sigemptyset(&set);
	sigsuspend(&set);
}

static void write_to_closed_pipe(void)
{
	int ends[2];

	if (pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) < 0)
		puts("not killed");
}

static void use_up_descriptors(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
	while (dup(0) >= 0)
		;
}

#define ON(name, ...)                                                                              \
	if (strcmp(how, name) == 0) {                                                              \
		__VA_ARGS__;                                                                       \
	}

OPAQUE void end(const char *how)
{
	ON("_exit", _exit(3))
	ON("quick_exit", quick_exit(4))
	ON("exit_group", syscall(SYS_exit_group, 5))
	ON("exec", execlp("true", "true", NULL))
	ON("daemon", _exit(daemon(1, 1)))
	ON("abort", abort())
	ON("abort-handled", signal(SIGABRT, just_return), abort())
	ON("segv", *(volatile int *)(long)(always - 1) = 0)
	ON("segv-once", sysv_signal(SIGSEGV, raise_again), *(volatile int *)(long)(always - 1) = 0)
	ON("overflow", overflow(&(volatile char){0}))
	ON("trap", __builtin_trap())
	ON("sigint", signal(SIGINT, SIG_DFL), raise(SIGINT))
	ON("sigterm-suspended", suspend_with_signal_pending())
	ON("sigpipe", signal(SIGPIPE, SIG_DFL), write_to_closed_pipe())
	ON("no-descriptors", use_up_descriptors())
	ON("failed-exec", execl("./missing", "missing", NULL), usleep(50000))
	exit(2);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	sem_init(&asleep, 0, 0);
	pthread_create(&thread, NULL, doze, NULL);
	sem_wait(&asleep);
	for (int i = 0; i < 10; i++)
		work(i);
	end(argv[argc - 1]);
	return 1;
}
