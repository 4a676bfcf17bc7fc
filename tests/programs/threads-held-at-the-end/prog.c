/* A thread waits for the report's file to be created, which without the library never happens. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/inotify.h>

#include "worker.h"

static sem_t ready;

OPAQUE int spin(int n)
{
	return n * 1000 + 2;
}

static void *keep_calling(void *unused)
{
	spin(0);
	sem_post(&ready);
	for (;;)
		spin(1);
	return unused;
}

static void *watch_reports(void *unused)
{
	int watcher = inotify_init();
	char event[512];
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	if (inotify_add_watch(watcher, "reports", IN_CREATE) < 0)
		_exit(125);
	sem_post(&ready);
	dprintf(1, "a thread ran on, and read %zd\n", read(watcher, event, sizeof(event)));
	return unused;
}

static void start_threads(void)
{
	pthread_t thread;

	sem_init(&ready, 0, 0);
	pthread_create(&thread, NULL, watch_reports, NULL);
	pthread_create(&thread, NULL, keep_calling, NULL);
	sem_wait(&ready);
	sem_wait(&ready);
	work_times(10);
}

static void just_return(int number)
{
	(void)number;
}

int main(void)
{
	IN_WORKER(start_threads(), abort());
	IN_WORKER(start_threads(), signal(SIGABRT, just_return), abort());
	IN_WORKER(start_threads(), raise(SIGSEGV));
	IN_WORKER(start_threads(), raise(SIGTERM));
	IN_WORKER(start_threads(), exit(3));
	IN_WORKER(start_threads(), _exit(4));
	return 0;
}
