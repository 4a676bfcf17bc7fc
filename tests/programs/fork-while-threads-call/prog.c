#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static _Atomic int done;

OPAQUE int in_child(int n)
{
	return n * 1000 % 251;
}

OPAQUE void *in_thread(void *unused)
{
	(void)unused;
	dlclose(dlopen("./libplugin.so", RTLD_NOW));
	return NULL;
}

static void *churn(void *unused)
{
	do {
		pthread_t thread;

		(void)unused;
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} while (!done);
	return NULL;
}

int main(void)
{
	pthread_t thread;
	int sum = 0, status;

	pthread_create(&thread, NULL, churn, NULL);
	for (int i = 0; i < 100; i++) {
		if (fork() == 0)
			_exit(in_child(i));
		wait(&status);
		sum += status;
	}
	done = 1;
	pthread_join(thread, NULL);
	printf("%d\n", sum);
	return 0;
}
