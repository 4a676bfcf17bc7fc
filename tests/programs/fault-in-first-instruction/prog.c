#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "case.h"

#define PC(context) ((ucontext_t *)(context))->uc_mcontext.BY_ARCH(gregs[REG_RIP], pc)

/* Each returns one more than what it loads, or than its second argument if the load is skipped. */
int load_first(const int *pointer, int otherwise), load_second(const int *pointer, int otherwise);
int illegal(int zero, int number);
FUNCTION(load_first,
	 BY_ARCH("mov (%rdi), %esi; lea 1(%rsi), %eax; ret", "ldr w1, [x0]; add w0, w1, #1; ret"));
FUNCTION(load_second, BY_ARCH("push %rbx; .cfi_adjust_cfa_offset 8; mov (%rdi), %esi;"
			      "lea 1(%rsi), %eax; pop %rbx; .cfi_adjust_cfa_offset -8; ret",
			      "hint 34; ldr w1, [x0]; add w0, w1, #1; ret"));
FUNCTION(illegal,
	 BY_ARCH("div %edi; lea 1(%rsi), %eax; ret", "mrs x0, sctlr_el1; add w0, w1, #1; ret"));

static int *page;
static char *function;
static void *caller_of_main;
static volatile int skips;

static void on_fault(int number, siginfo_t *info, void *context)
{
	void *frames[32];
	int depth = backtrace(frames, 32);

	while (depth > 0 && frames[depth - 1] != caller_of_main)
		depth--;
	printf("at +%ld, %s\n", (char *)PC(context) - function, depth ? "unwound" : "not unwound");
	if (number != SIGSEGV)
		printf("address +%ld\n", (char *)info->si_addr - function);
	if (skips)
		PC(context) += BY_ARCH(2, 4);
	else
		mprotect(page, 1, PROT_READ);
}

static void on_fault_elsewhere(int number)
{
	void *frames[32];

	printf("signal %d, under %d frames\n", number, backtrace(frames, 32));
	mprotect(page, 1, PROT_READ);
}

static void try(int (*load)(const int *, int))
{
	function = (char *)load;
	for (skips = 0; skips < 2; skips++) {
		mprotect(page, 1, PROT_NONE);
		printf("%d\n", load(page, 100));
	}
	printf("%d\n", load(&(int){7}, 100));
}

int main(void)
{
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};

	caller_of_main = __builtin_return_address(0);
	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(BY_ARCH(SIGFPE, SIGILL), &action, NULL);
	try(load_first);
	try(load_second);
	function = (char *)illegal;
	printf("%d\n", illegal(0, 5));

	/* Any other fault has no frame of the library's above it. */
	printf("%d\n",
	       signal(SIGSEGV, on_fault_elsewhere) == (sighandler_t)(void (*)(void))on_fault);
	mprotect(page, 1, PROT_NONE);
	return *(volatile int *)page;
}
