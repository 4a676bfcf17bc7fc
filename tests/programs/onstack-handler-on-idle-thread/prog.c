#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>

#include "case.h"

enum { FRAME = 1 << 20 };
static sem_t called, handled, finished;
static __thread char *stack_top;
static volatile int on_own_stack, still_blocked;

OPAQUE int work(int n)
{
	return n + 1000;
}

static void handler(int number)
{
	volatile char dump[FRAME];
	sigset_t blocked;

	for (int i = FRAME; i--;)
		dump[i] = (char)number;
	on_own_stack += (unsigned long)(stack_top - dump) < 3UL * FRAME;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	still_blocked += sigismember(&blocked, number) && !sigismember(&blocked, SIGTERM);
	work(number);
	sem_post(&handled);
}

static void *idle(void *unused)
{
	stack_top = __builtin_frame_address(0);
	work(1);
	sem_post(&called);
	while (sem_wait(&finished) != 0)
		;
	return unused;
}

/* The main thread is idle too while the handlers are installed. */
static void *send_signals(void *threads)
{
	static const int numbers[] = {SIGURG, SIGUSR1};
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK}, seen;

	sem_wait(&called);
	sem_wait(&called);
	for (int i = 0; i < 2; i++)
		sigaction(numbers[i], &action, NULL);
	sigaction(SIGURG, NULL, &seen);
	printf("the handler is its own: %d\n", seen.sa_handler == handler);
	for (int i = 0; i < 4; i++) {
		pthread_kill(((pthread_t *)threads)[i / 2], numbers[i % 2]);
		sem_wait(&handled);
	}
	sem_post(&finished);
	sem_post(&finished);
	return NULL;
}

int main(void)
{
	pthread_t threads[2] = {pthread_self()}, sender;
	pthread_attr_t roomy;

	sem_init(&called, 0, 0);
	sem_init(&handled, 0, 0);
	sem_init(&finished, 0, 0);
	pthread_attr_init(&roomy);
	pthread_attr_setstacksize(&roomy, 4UL * FRAME);
	pthread_create(&threads[1], &roomy, idle, NULL);
	pthread_create(&sender, NULL, send_signals, threads);
	idle(NULL);
	pthread_join(sender, NULL);
	pthread_join(threads[1], NULL);
	printf("%d on their own stack, %d with their own mask\n", on_own_stack, still_blocked);
	return 0;
}
