/*
 * limited STEP...: takes these steps in turn.
 *   as=KIB, memlock=KIB   sets that limit
 *   spare=KIB             leaves only that much more address space
 *   map=KIB               maps that much
 *   lock, lock-current    calls mlockall(), and prints the result and errno
 *   threads=N             starts at most N threads of 64 KiB that call ten functions and stay, and
 *                         prints how many started
 *   workers=N             forks N children that call the ten functions and stay
 *   call                  calls the ten functions
 *   keys=N                calls keyed() with N keys
 *   shm=KIB               allocates that much of /dev/shm, and prints the error or 0
 *   FIELD:                prints that field of /proc/self/status
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "case.h"

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DEFINE(n)                                                                                  \
	OPAQUE int work_##n(void)                                                                  \
	{                                                                                          \
		return 1000 + (n);                                                                 \
	}
#define CALL(n) work_##n();

EACH(DEFINE)

OPAQUE long keyed(long key)
{
	return key + 1000;
}

static sem_t started;

static void *run(void *stays)
{
	EACH(CALL)
	if (stays && sem_post(&started) == 0)
		pause();
	return NULL;
}

static long start_threads(long most)
{
	pthread_attr_t small;
	long count = 0;

	sem_init(&started, 0, 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	for (; count < most && pthread_create(&(pthread_t){0}, &small, run, &started) == 0; count++)
		sem_wait(&started);
	return count;
}

/* The workers end when this process does, because that closes the pipe that they read. */
static void start_workers(long count)
{
	int ready[2], alive[2];
	char byte = 0;

	if (pipe(ready) != 0 || pipe(alive) != 0)
		exit(3);
	while (count--) {
		if (fork() == 0) {
			close(alive[1]);
			run(NULL);
			_exit(write(ready[1], &byte, 1) < 0 || read(alive[0], &byte, 1) < 0);
		}
		if (read(ready[0], &byte, 1) != 1)
			exit(3);
	}
}

static long status_field(const char *name)
{
	static char text[8192];
	int fd = open("/proc/self/status", O_RDONLY);
	const char *line = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, name) : NULL;

	close(fd);
	return line ? strtol(line + strlen(name), NULL, 10) : -1;
}

static void set_limit(int resource, long kib)
{
	if (setrlimit(resource, &(struct rlimit){kib * 1024, kib * 1024}) != 0)
		exit(3);
}

static void lock(int flags)
{
	int result;

	errno = 0;
	result = mlockall(flags);
	printf("%d/%d ", result, errno);
}

#define IS(name) (strncmp(step, name "=", sizeof(name)) == 0)

static void take(const char *step)
{
	long number = strchr(step, '=') ? strtol(strchr(step, '=') + 1, NULL, 10) : 0;

	if (IS("as"))
		set_limit(RLIMIT_AS, number);
	else if (IS("memlock"))
		set_limit(RLIMIT_MEMLOCK, number);
	else if (IS("spare"))
		set_limit(RLIMIT_AS, status_field("VmSize:") + number);
	else if (IS("map"))
		(void)!mmap(NULL, number * 1024, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	else if (IS("threads"))
		printf("%ld ", start_threads(number));
	else if (IS("workers"))
		start_workers(number);
	else if (IS("shm"))
		printf("%d ", posix_fallocate(open("/dev/shm", O_RDWR | O_TMPFILE, 0600), 0,
					      number * 1024));
	else if (IS("keys"))
		while (number--)
			keyed(number);
	else if (strcmp(step, "lock") == 0)
		lock(MCL_CURRENT | MCL_FUTURE);
	else if (strcmp(step, "lock-current") == 0)
		lock(MCL_CURRENT);
	else if (strcmp(step, "call") == 0)
		run(NULL);
	else
		printf("%ld ", status_field(step));
}

int main(int argc, char **argv)
{
	static char buffer[BUFSIZ];

	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	for (int i = 1; i < argc; i++)
		take(argv[i]);
	puts("");
	return 0;
}
