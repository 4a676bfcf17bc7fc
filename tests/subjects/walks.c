/* Calls leaf() beneath frames of many kinds. The first argument chooses them. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "../programs/case.h"
/* On arm64 this traces the whole program, and steps it after every signal. */
#ifdef STEPS
#include "../programs/step.h"
#endif

#define NO_TAIL_CALL() __asm__ volatile("")
/* A function that has no unwind entry and no size, and calls its first argument. */
#define BARE(name, body)                                                                           \
	void name(void (*)(void));                                                                 \
	__asm__(".pushsection .text; .balign 16; .globl " #name "; .type " #name                   \
		", %function\n" #name ":\n" body "\n.popsection")

BARE(with_pointer, BY_ARCH("push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret",
			   "stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0;"
			   "ldp x29, x30, [sp], #48; ret"));
BARE(leaving_pointer, BY_ARCH("sub $8, %rsp; call *%rdi; add $8, %rsp; ret",
			      "str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret"));
BARE(wrecking_pointer, BY_ARCH("push %rbp; mov $-8, %rbp; call *%rdi; pop %rbp; ret",
			       "stp x29, x30, [sp, #-16]!; mov x29, #-8; blr x0;"
			       "ldp x29, x30, [sp], #16; ret"));

static int (*unw_backtrace)(void **, int);
static volatile int sink;
static int *page;

/* Prints libunwind's path, with - for each frame outside the program. */
static __attribute__((always_inline)) inline void print_path(void)
{
	void *frames[64];
	Dl_info place, program;

	dladdr(&page, &program);
	for (int i = unw_backtrace(frames, 64); i--;) {
		dladdr((char *)frames[i] - 1, &place);
		printf("%s%c", place.dli_fbase == program.dli_fbase ? place.dli_sname : "-",
		       i ? ';' : '\n');
	}
}

OPAQUE void leaf(void)
{
	if (unw_backtrace)
		print_path();
	sink++;
}

OPAQUE void handler(int number)
{
	if (number == SIGUSR2)
		raise(SIGUSR1);
	else
		leaf();
	if (number == SIGSEGV)
		mprotect(page, 1, PROT_READ);
	NO_TAIL_CALL();
}

OPAQUE int load(const int *pointer)
{
	return *pointer * 1000 + 1;
}

OPAQUE long inner(long n)
{
	return n * 1000 + 1;
}

OPAQUE void middle(const char *how)
{
	if (strcmp(how, "signal") == 0 || strcmp(how, "other-stack") == 0) {
		raise(SIGUSR1);
	} else if (strcmp(how, "two-signals") == 0) {
		raise(SIGUSR2);
	} else if (strcmp(how, "fault") == 0) {
		sink = load(page);
#ifdef STEPS
	} else if (strcmp(how, "steps") == 0) {
		sink = (int)inner(1);
		start_stepping();
		sink = (int)inner(getppid());
		stop_stepping();
#endif
	} else if (strcmp(how, "with-pointer") == 0) {
		with_pointer(leaf);
	} else if (strcmp(how, "leaving-pointer") == 0) {
		leaving_pointer(leaf);
	} else if (strcmp(how, "wrecking-pointer") == 0) {
		wrecking_pointer(leaf);
	}
	NO_TAIL_CALL();
}

OPAQUE void top(const char *how)
{
	middle(how);
	NO_TAIL_CALL();
}

OPAQUE void coroutine(void)
{
	leaf();
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	static char stack[256 * 1024];
	struct sigaction action = {.sa_handler = handler};
	ucontext_t here, there;

	if (argc > 2)
		unw_backtrace =
			(int (*)(void **, int))dlsym(dlopen(argv[2], RTLD_NOW), "unw_backtrace");
	if (strcmp(argv[1], "other-stack") == 0) {
		sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
		action.sa_flags = SA_ONSTACK;
	}
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	top(argv[1]);
	if (strcmp(argv[1], "coroutine") == 0) {
		getcontext(&there);
		there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
		there.uc_link = &here;
		makecontext(&there, coroutine, 0);
		swapcontext(&here, &there);
	}
	return 0;
}
