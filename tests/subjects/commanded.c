/*
 * commanded: sends itself a command of `pmshim ctl`. The next hooked call of each idle thread is
 * then in an SA_ONSTACK handler. Prints how many bytes of the handlers' frames that call changed.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "case.h"

static sem_t called, handled, finished;
static volatile int changed;

OPAQUE int work(int n)
{
	return n + 1000;
}

static void handler(int number)
{
	volatile char frame[16384];

	for (unsigned i = 0; i < sizeof(frame); i++)
		frame[i] = 7;
	work(number);
	for (unsigned i = 0; i < sizeof(frame); i++)
		changed += frame[i] != 7;
	sem_post(&handled);
}

static void *idle(void *unused)
{
	work(0);
	sem_post(&called);
	while (sem_wait(&finished) != 0)
		;
	return unused;
}

static void *command(void *threads)
{
	char line[80];

	sem_wait(&called);
	sem_wait(&called);
	snprintf(line, sizeof(line), "env -u LD_PRELOAD pmshim ctl %d start calls", getpid());
	if (system(line) != 0) /* NOLINT(cert-env33-c) */
		exit(2);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
		  NULL);
	for (int i = 0; i < 2; i++) {
		pthread_kill(((pthread_t *)threads)[i], SIGUSR1);
		sem_wait(&handled);
	}
	printf("%d\n", changed);
	exit(0);
}

int main(void)
{
	static pthread_t threads[2];

	sem_init(&called, 0, 0);
	sem_init(&handled, 0, 0);
	sem_init(&finished, 0, 0);
	threads[0] = pthread_self();
	pthread_create(&threads[1], NULL, idle, NULL);
	pthread_create(&(pthread_t){0}, NULL, command, threads);
	idle(NULL);
	return 1;
}
