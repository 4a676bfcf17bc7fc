/*
 * A server's requests, of which three are slow: number 1000 waits for a lock, 2000 for a disk, and
 * 3000 makes 5,000 short calls and then waits for the lock.
 *
 *   requests COUNT [killed|threads|stuck]
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

enum { SLOW_US = 400000 };

static long count;

OPAQUE int parse(long id)
{
	__asm__ volatile("nop; nop; nop; nop; nop");
	return (int)id;
}

OPAQUE void wait_for_lock(long id)
{
	if (id == 1000 || id == 3000)
		usleep(SLOW_US + id * 10);
}

OPAQUE void read_disk(long id)
{
	if (id == 2000)
		usleep(SLOW_US + id * 10);
	if (id < 0)
		pause();
}

OPAQUE int execute(long id)
{
	wait_for_lock(id);
	read_disk(id);
	return parse(id) + 1;
}

OPAQUE int handle(long id)
{
	for (int i = 0; i < (id == 3000 ? 5000 : 1); i++)
		parse(id);
	return execute(id) + 1;
}

OPAQUE int serve(void)
{
	for (long id = 0; id < count; id++)
		handle(id % 1000 == 0 && id <= 3000 ? id : id % 100);
	return 0;
}

static void *handle_one(void *id)
{
	handle((long)id);
	return NULL;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	pthread_t thread;

	count = strtol(argv[1], NULL, 10);
	if (strcmp(mode, "stuck") == 0)
		handle(-1);
	if (strcmp(mode, "threads") != 0)
		serve();
	for (long id = 0; strcmp(mode, "threads") == 0 && id < count; id++) {
		pthread_create(&thread, NULL, handle_one,
			       (void *)(id == count / 2 ? 1000 : id % 7));
		pthread_join(thread, NULL);
	}
	if (strcmp(mode, "killed") == 0)
		raise(SIGKILL);
	return 0;
}
