/* dispatch MODE: calls whose keys, paths, lengths and threads are known. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "case.h"

struct node {
	const char *name;
	int (*function)(int);
	char label[8];
};

struct frame {
	long unused;
	struct node *node;
	uint16_t count;
	int8_t port;
};

static volatile int sink;

OPAQUE int parse(int count)
{
	return sink += count;
}

OPAQUE int route(int count)
{
	return sink -= count;
}

OPAQUE int run(const struct frame *frame, int is_valid)
{
	if (is_valid)
		frame->node->function(frame->count);
	return ++sink;
}

OPAQUE int named(const char *name)
{
	return sink += name != NULL;
}

static void loads(void)
{
	struct node nodes[] = {{"first", parse, "p"}, {"second", route, "r"}};

	for (int i = 0; i < 30; i++)
		run(&(struct frame){0, &nodes[i % 3 == 0], i % 10, (int8_t) - (i % 2)}, 1);
}

/* Two pages, of which the second cannot be read. */
static char *page_edge(void)
{
	size_t size = getpagesize();
	char *pages =
		mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + size, size, PROT_NONE) != 0)
		abort();
	return pages + size;
}

static void names(void)
{
	char *edge = page_edge(), text[200] = "one";

	named(text);
	memcpy(text, "two", 4);
	named(text);
	named("two");
	memset(text, 'x', sizeof(text) - 1);
	named(text);
	named("\xff\x1b[2J\n\"=,");
	named(memcpy(edge - 5, "edge", 5));
	named(memset(edge - 3, 'y', 3));
	named(NULL);
}

static void *wild(void *blocks)
{
	struct node node = {"first", parse, "p"};
	sigset_t all;

	sigfillset(&all);
	if (blocks)
		pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int i = 0; i < 3; i++) {
		run(&(struct frame){0, &node, 1, 0}, 1);
		run(NULL, 0);
		run(&(struct frame){0}, 0);
		run((struct frame *)page_edge(), 0);
		run((struct frame *)0xdeadbeefdeadbee0, 0);
		run(&(struct frame){0, (struct node *)-4096L, 1, 0}, 0);
	}
	return NULL;
}

static void own_handler(int number)
{
	_exit(number);
}

static void gone(void)
{
	static struct node node = {"first", parse, "p"};
	struct frame *frame = (struct frame *)(page_edge() - getpagesize());

	signal(SIGSEGV, own_handler);
	frame->node = &node;
	frame->count = 1;
	run(frame, 1);
	run(frame, 1);
	munmap(frame, getpagesize());
	run(frame, 0);
	run(frame, 0);
}

OPAQUE int leaf(void)
{
	return ++sink;
}

OPAQUE int helper(void)
{
	return leaf() + leaf();
}

OPAQUE int descend(int depth) /* NOLINT(misc-no-recursion) */
{
	return (depth ? descend(depth - 1) : leaf()) * sink;
}

OPAQUE int top(void)
{
	return leaf() + helper() + descend(2);
}

/* Every tenth call has items, so a sampler that keeps step sees all of them or none. */
OPAQUE int periodic(int turn)
{
	leaf();
	return turn % 10 == 0;
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

OPAQUE int spin(long nanoseconds, int items, char *fresh)
{
	for (long end = now() + nanoseconds; now() < end;)
		continue;
	for (int i = 0; fresh && i < 20; i++)
		fresh[(size_t)i * getpagesize()] = 1;
	return items;
}

static void latencies(void)
{
	char *fresh = mmap(NULL, 20UL * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	now();
	for (int i = 0; i < 999; i++)
		spin(i % 20 ? 20000 : 400000, i % 20 ? 4 : 64, NULL);
	spin(300000000, 7, fresh);
}

static void *worker(void *name)
{
	leaf();
	pthread_setname_np(pthread_self(), name);
	for (int i = 0; i < 10; i++)
		helper();
	return NULL;
}

static void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument) != 0)
		abort();
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argv[1];
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (strcmp(mode, "loads") == 0)
		loads();
	if (strcmp(mode, "names") == 0)
		names();
	if (strcmp(mode, "wild") == 0)
		in_thread(wild, count ? argv : NULL);
	if (strcmp(mode, "gone") == 0)
		gone();
	if (strcmp(mode, "latencies") == 0)
		latencies();
	for (int i = 0; strcmp(mode, "paths") == 0 && i < count; i++)
		top();
	for (int i = 0; strcmp(mode, "periodic") == 0 && i < count; i++)
		periodic(i);
	for (int i = 2; strcmp(mode, "threads") == 0 && i < argc; i++)
		in_thread(worker, argv[i]);
	return 0;
}
