#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "case.h"

static sem_t ready;

OPAQUE unsigned long work(unsigned long n)
{
	return n * 1000 + 1;
}

OPAQUE void *doze(void *unused)
{
	(void)unused;
	sem_post(&ready);
	for (;;)
		pause();
}

static void *spin(void *unused)
{
	for (unsigned long calls = 1;; calls++) {
		work(calls);
		if (calls == 1000)
			sem_post(&ready);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	sem_init(&ready, 0, 0);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, i ? spin : doze, NULL);
	for (int i = 0; i < 3; i++)
		sem_wait(&ready);
	puts("leaving");
	return 0;
}
