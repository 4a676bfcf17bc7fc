/*
 * A random program of calls, tail calls, throws, jumps and stack switches. Its six functions do
 * work in units of SCALE hundred instructions, and it prints how many units each has done. Work in
 * a call that is open at a stack switch belongs to no row, and is printed as `outside`.
 *
 *   random_flow SEED STEPS SCALE
 */
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <ucontext.h>

#include "case.h"

enum { FUNCTIONS = 6, OUTSIDE = FUNCTIONS, DEPTH_MOST = 7, NO_TAIL_CALL = -1 };

struct activation {
	int owner;
	long units;
};

struct stack {
	ucontext_t context;
	activation calls[DEPTH_MOST + 2];
	int depth;
	jmp_buf *target;
};

static stack stacks[2], *current = stacks;
static long units[FUNCTIONS + 1], steps_left, scale, throws, jumps, switches, tail_calls;
static unsigned long state;
extern int (*const functions[FUNCTIONS])();

static int below(int limit)
{
	state = state * 6364136223846793005UL + 1442695040888963407UL;
	return (int)((state >> 33) % limit);
}

static void work()
{
	long amount = 1 + below(3), turns = amount * scale;

	current->calls[current->depth].units += amount;
	__asm__ volatile("1: .rept 98\n nop\n .endr\n dec %0\n jnz 1b" : "+r"(turns));
}

static void close_down_to(int depth)
{
	for (; current->depth > depth; current->depth--)
		units[current->calls[current->depth].owner] += current->calls[current->depth].units;
}

static void switch_stacks()
{
	stack *from = current;

	for (int i = 1; i <= from->depth; i++)
		from->calls[i].owner = OUTSIDE;
	current = stacks + (from == stacks);
	switches++;
	swapcontext(&from->context, &current->context);
}

/* A guarded call is where the throws and jumps beneath it end. */
static void call(bool is_guarded)
{
	jmp_buf here, *outer = current->target;
	int depth = current->depth;

	if (!is_guarded) {
		functions[below(FUNCTIONS)]();
	} else if (!setjmp(here)) { /* NOLINT(cert-err52-cpp) */
		current->target = &here;
		try {
			functions[below(FUNCTIONS)]();
		} catch (int) {
			throws++;
		}
	}
	current->target = outer;
	close_down_to(depth);
}

/* Returns the function to jump to next. */
OPAQUE int act(int function)
{
	current->calls[++current->depth] = {function, 0};
	for (work(); steps_left-- > 0 && current->depth < DEPTH_MOST; work()) {
		int choice = below(100);

		if (choice < 40) {
			call(choice < 15);
		} else if (choice < 52) {
			tail_calls++;
			return below(FUNCTIONS);
		} else if (choice < 56) {
			throw 1;
		} else if (choice < 62) {
			jumps++;
			longjmp(*current->target, 1); /* NOLINT(cert-err52-cpp) */
		} else if (choice < 65) {
			switch_stacks();
		} else {
			break;
		}
	}
	return NO_TAIL_CALL;
}

#define DEFINE(number)                                                                             \
	extern "C" OPAQUE int f##number()                                                          \
	{                                                                                          \
		int next = act(number);                                                            \
		return next == NO_TAIL_CALL ? 0 : functions[next]();                               \
	}
DEFINE(0)
DEFINE(1)
DEFINE(2)
DEFINE(3)
DEFINE(4)
DEFINE(5)

int (*const functions[FUNCTIONS])() = {f0, f1, f2, f3, f4, f5};

static void run()
{
	while (steps_left > 0) {
		call(true);
		work();
	}
}

static void run_coroutine()
{
	run();
	for (;;)
		switch_stacks();
}

int main(int, char **argv)
{
	static char memory[256 * 1024];

	state = strtoul(argv[1], nullptr, 10);
	steps_left = strtol(argv[2], nullptr, 10);
	scale = strtol(argv[3], nullptr, 10);
	getcontext(&stacks[1].context);
	stacks[1].context.uc_stack = {memory, 0, sizeof(memory)};
	makecontext(&stacks[1].context, run_coroutine, 0);
	run();
	switch_stacks();
	for (int i = 0; i < FUNCTIONS; i++)
		printf("f%d %ld\n", i, units[i]);
	printf("outside %ld\n",
	       units[OUTSIDE] + stacks[0].calls[0].units + stacks[1].calls[0].units);
	printf("kinds %d\n", !!throws + !!jumps + (switches > 2) + !!tail_calls);
	return 0;
}
