/* scarce memory|descriptors|sites|depth: makes hooked calls while something runs out. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "case.h"

enum { THREADS = 100 };
static pthread_barrier_t barrier;

OPAQUE int work(int n)
{
	return n > 0 ? work(n - 1) * 3 % 1000 : 1000;
}

void call_from_many_sites(void);
FUNCTION(call_from_many_sites,
	 "push %rax; .rept 70000; xor %edi, %edi; call work; .endr; pop %rax; ret");

static void *hold_counters(void *unused)
{
	(void)unused;
	work(0);
	pthread_barrier_wait(&barrier);
	return (void *)(long)pause();
}

static void count_free_descriptors(void)
{
	int count = 0;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&(pthread_t){0}, NULL, hold_counters, NULL);
	pthread_barrier_wait(&barrier);
	while (open("/dev/null", O_RDONLY) >= 0)
		count++;
	printf("%d\n", count);
}

int main(int argc, char **argv)
{
	const char *what = argv[argc - 1];

	if (strcmp(what, "descriptors") == 0)
		count_free_descriptors();
	if (strcmp(what, "sites") == 0)
		call_from_many_sites();
	if (strcmp(what, "depth") == 0)
		work(4999);
	if (strcmp(what, "memory") == 0) {
		setrlimit(RLIMIT_AS, &(struct rlimit){4096, 4096});
		work(9);
	}
	return 0;
}
