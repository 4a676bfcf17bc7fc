#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "case.h"

void switch_stack(void **save, void *load);
#ifdef __x86_64__
FUNCTION(switch_stack, "push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15;"
		       "mov %rsp, (%rdi); mov %rsi, %rsp;"
		       "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");
#else
#define SAVED(operation)                                                                           \
	operation " x19, x20, [sp];" operation " x21, x22, [sp, #16];" operation                   \
		  " x23, x24, [sp, #32];" operation " x25, x26, [sp, #48];" operation              \
		  " x27, x28, [sp, #64];" operation " x30, x29, [sp, #80];"
FUNCTION(switch_stack,
	 "sub sp, sp, #96;" SAVED("stp") "mov x2, sp; str x2, [x0]; mov sp, x1;" SAVED(
		 "ldp") "add sp, sp, #96; ret");
#endif

static _Alignas(16) void *stack[8192];
static void *task, *scheduler;
static sem_t turns[2];
static volatile long sum;

OPAQUE long work(long n)
{
	return n * 1000 + 1;
}

OPAQUE long yield(long n)
{
	switch_stack(&task, scheduler);
	return n + 1;
}

OPAQUE long step(long n)
{
	long before = work(n);

	return before + yield(n);
}

static void run_task(void)
{
	for (long n = 0;; n++) {
		long result = step(n);

		sum += result;
	}
}

static void *take_turns(void *own)
{
	for (int i = 0; i < 20; i++) {
		sem_wait(own);
		switch_stack(&scheduler, task);
		sem_post(&turns[own == &turns[0]]);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[2];

	stack[8190] = (void *)run_task;
	task = &stack[BY_ARCH(8184, 8180)];
	for (int i = 0; i < 2; i++)
		sem_init(&turns[i], 0, i == 0);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, take_turns, &turns[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", sum);
	return 0;
}
