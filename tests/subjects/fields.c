/* A dispatcher whose callee, name and count lie behind pointers. Built with -DLIBRARY, it has no
 * main. */
#include <stdint.h>

#define KEPT __attribute__((noinline, used))

struct node {
	long spare;
	int (*function)(void);
	char name[16];
	const char *aliases[2];
};

struct frame {
	char spare[24];
	const struct node *node;
	struct {
		int8_t lane;
		union {
			uint16_t count;
			char raw[2];
		};
	} head;
	unsigned flag : 1;
	void *opaque;
};

struct pair {
	long first, second;
};

static volatile int sink;

KEPT int lookup(void)
{
	return sink + 1;
}

KEPT int rewrite(void)
{
	return sink + 2;
}

KEPT int dispatch(double weight, int turn, struct frame *frame)
{
	sink = (int)weight + turn;
	return frame->node->function() + 1;
}

KEPT int dispatch_first(struct frame *frame)
{
	return frame->head.count + sink;
}

KEPT long by_value(struct pair pair, struct frame *frame)
{
	return pair.first + pair.second + frame->head.count;
}

__attribute__((always_inline)) inline int twice(int value)
{
	sink = value;
	return value + sink;
}

extern int twice(int value);

__attribute__((always_inline)) static inline int vanished(int value)
{
	sink = value;
	return sink;
}

#ifndef LIBRARY
int main(void)
{
	static const struct node nodes[] = {{0, lookup, "ip4-lookup", {"a", "b"}},
					    {0, rewrite, "ip4-rewrite", {"c", "d"}}};

	for (int turn = 0; turn < 9; turn++) {
		struct frame frame = {.node = &nodes[turn % 3 == 0], .head = {-1, {10}}};

		dispatch(0.5, turn, &frame);
		sink = dispatch_first(&frame) + twice(turn) + vanished(turn);
	}
	return 0;
}
#endif
