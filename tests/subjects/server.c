/*
 * Obeys lines on standard input, and answers each with a line.
 *
 *   call N    makes N calls              spin N    starts N threads that call flat out
 *   rest      ends those, and tells how many calls have been made in all
 *   churn N   runs N short threads       block     starts a thread that sleeps in a hooked call
 *   fork N    starts a worker that makes N calls and stays, and tells its pid
 *   keys N    makes a call with each of N keys
 *   brief N   runs a worker that makes N calls and exits
 *   open N    loads ./plugin.so, and calls it N times
 *   rename    renames the threads that call flat out
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static atomic_long made;
static atomic_bool resting;
static pthread_t spinners[16];
static long spinner_count;

OPAQUE int work(int n)
{
	return n % 1000 + 1;
}

OPAQUE int dispatch(int (*callee)(int), int n)
{
	return callee(n) + 1;
}

OPAQUE int keyed(int key)
{
	return key + 1000;
}

OPAQUE void *doze(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *call(void *count)
{
	for (long i = 0; i < (long)count; i++)
		dispatch(work, (int)i);
	made += (long)count;
	return NULL;
}

static void *spin(void *unused)
{
	while (!resting)
		call((void *)100);
	return unused;
}

static long start_worker(long calls)
{
	int ready[2];
	char byte;
	long pid;

	if (pipe(ready) < 0 || (pid = fork()) < 0)
		return -1;
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		call((void *)calls);
		close(ready[1]);
		for (;;)
			pause();
	}
	close(ready[1]);
	return read(ready[0], &byte, 1) + pid;
}

static long obey(const char *line, long count)
{
	pthread_t thread;

	if (strstr(line, "fork"))
		return start_worker(count);
	if (strstr(line, "brief") && fork() == 0) {
		call((void *)count);
		exit(0);
	}
	if (strstr(line, "brief"))
		wait(NULL);
	for (long i = 0; strstr(line, "open") && i < count; i++)
		(*(int (**)(int))dlsym(dlopen("./plugin.so", RTLD_NOW), "entry"))(1);
	if (strstr(line, "call"))
		call((void *)count);
	if (strstr(line, "block"))
		pthread_create(&thread, NULL, doze, NULL);
	for (long i = 0; strstr(line, "keys") && i < count; i++)
		keyed((int)i);
	for (long i = 0; strstr(line, "churn") && i < count; i++) {
		pthread_create(&thread, NULL, call, (void *)10);
		pthread_join(thread, NULL);
	}
	for (long i = 0; strstr(line, "rename") && i < spinner_count; i++)
		pthread_setname_np(spinners[i], "renamed");
	for (resting = strstr(line, "rest") != NULL; resting && spinner_count;)
		pthread_join(spinners[--spinner_count], NULL);
	while (strstr(line, "spin") && spinner_count < count)
		pthread_create(&spinners[spinner_count++], NULL, spin, NULL);
	return made;
}

int main(void)
{
	char line[64];

	while (fgets(line, sizeof(line), stdin)) {
		printf("%ld\n", obey(line, strtol(line + strcspn(line, " "), NULL, 10)));
		fflush(stdout);
	}
	return 0;
}
