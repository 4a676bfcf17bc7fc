/* Functions whose counts and keys take some work to reach. The first argument chooses which run. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "case.h"

struct queue {
	uint32_t length, neighbour;
	uint32_t kind;
	const char *const *names;
};

const char *current_query;
static const char *const kinds[] = {"small", "large", NULL, ""};
static volatile long sink;
__thread int per_thread;

OPAQUE void push(struct queue *queue, int count)
{
	queue->length += count;
	queue->neighbour++;
}

OPAQUE struct queue *next(struct queue *queue)
{
	sink++;
	return queue;
}

/* Each level adds one itself, so the levels from the innermost out see 1, 2, 3... */
OPAQUE void fill(struct queue *queue, int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		fill(queue, depth - 1);
	queue->length++;
}

OPAQUE long wide(long a, long b, long c, long d, long e, long f, double x, long g, long h,
		 int ninth, long j, long k, long l, long m, long n, long o, short last)
{
	return a + b + c + d + e + f + (long)x + g + h + ninth + j + k + l + m + n + o + last;
}

OPAQUE void execute(const char *text, int length)
{
	sink += text ? length : 0;
}

static void queues(void)
{
	struct queue queue = {.names = kinds};

	for (int i = 0; i < 10; i++) {
		queue.kind = i % 4;
		current_query = i < 3 ? "first" : "second";
		push(&queue, i);
		next(i % 5 ? &queue : NULL);
	}
	push(&queue, -5);
	fill(&queue, 299);
	for (int i = 0; i < 3; i++)
		wide(1, 2, 3, 4, 5, 6, 0.5, 7, 8, -9, 10, 11, 12, 13, 14, 15, 16);
}

static void wild(void)
{
	char *pages =
		mmap(NULL, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = pages + (1 << 16);

	munmap(end, 1 << 16);
	memset(end - 4, 'x', 4);
	execute(end - 4, 4);
	execute(end - 4, 5);
	execute(end - 4, -1);
	execute(NULL, 1);
	/* One name, across a page and within one. */
	execute(memcpy(end - 4099, "two pages long", 15), 15);
	execute("two pages long", 15);
	next((struct queue *)end);
}

int main(int count, char **arguments)
{
	if (count == 1)
		queues();
	else if (strcmp(arguments[1], "wild") == 0)
		wild();
	for (int i = 2; i < count; i++)
		execute(arguments[i], (int)strlen(arguments[i]) - 1);
	return per_thread;
}
