/*
 * Functions of known length whose first instructions a stub has to move in each of its ways, and
 * programs that Valgrind has to keep apart or keep exact.
 *
 *   counted prologues|waiting|faulting|exec
 *   counted batches CALLS ITEMS      `work` runs 157 instructions, and EXTRA more
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

#ifndef EXTRA
#define EXTRA 0
#endif
#define PUSH "push %rbx; .cfi_adjust_cfa_offset 8\n"
#define POP "pop %rbx; .cfi_adjust_cfa_offset -8\n"
#define TEXT(number) #number
#define STEPS(count) ".rept " TEXT(count) "\nmov %ecx, %edx\n.endr\n"

void work(long items), helper(void), with_pad(void), with_nops(void), with_call(void),
	with_pointer(void (*)(void)), with_branch(long taken), prologues(void);
FUNCTION(work, STEPS(156 + EXTRA) "ret");
FUNCTION(helper, STEPS(3) "ret");
FUNCTION(with_pad, "endbr64\n" STEPS(8) "ret");
FUNCTION(with_nops, "nop; nop; mov %ecx, %edx; nop\n" STEPS(5) "ret");
FUNCTION(with_call, "call helper\n" STEPS(4) "ret");
FUNCTION(with_pointer, PUSH "call *%rdi\n" POP STEPS(2) "ret");
FUNCTION(with_branch, "test %edi, %edi; jnz 1f\n" STEPS(10) "1: ret");
/* 13 instructions */
FUNCTION(prologues, PUSH "call with_pad; call with_nops; call with_call\n"
			 "lea helper(%rip), %rdi; call with_pointer\n"
			 "mov $0, %edi; call with_branch; mov $1, %edi; call with_branch\n" POP
			 "mov %ecx, %edx; ret");

static sem_t has_worked;
static char *page;

OPAQUE void *wait_for_ever(void *unused)
{
	for (int i = 0; i < 1000; i++)
		work(1);
	sem_post(&has_worked);
	pause();
	return unused;
}

static void allow_access(int number)
{
	(void)number;
	work(1);
	mprotect(page, 1, PROT_READ | PROT_WRITE);
}

/* If the store did not go on where it faulted, the increment would be made twice. */
long increment_and_store(char *where, long *count);
FUNCTION(increment_and_store, STEPS(3) "incq (%rsi); movb $1, (%rdi); mov (%rsi), %rax; ret");

int main(int argc, char **argv)
{
	pthread_t thread;
	long count = 0;

	if (argc == 4) {
		for (long calls = strtol(argv[2], NULL, 10); calls; calls--)
			work(strtol(argv[3], NULL, 10));
	} else if (strcmp(argv[1], "prologues") == 0) {
		for (int i = 0; i < 10; i++)
			prologues();
	} else if (strcmp(argv[1], "waiting") == 0) {
		sem_init(&has_worked, 0, 0);
		pthread_create(&thread, NULL, wait_for_ever, NULL);
		sem_wait(&has_worked);
		for (int i = 0; i < 5000; i++)
			work(1);
	} else if (strcmp(argv[1], "faulting") == 0) {
		page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		signal(SIGSEGV, allow_access);
		return increment_and_store(page, &count) != 1;
	} else {
		work(1);
		execl(argv[0], argv[0], "batches", "2", "1", NULL);
		return 1;
	}
	return 0;
}
