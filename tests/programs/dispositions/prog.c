#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

#define LIBC_OWN_FLAG 0x04000000 /* SA_RESTORER */

static void handle(int number)
{
	(void)number;
}

static int kind(void (*handler)(int))
{
	return handler == SIG_DFL ? 0 : handler == SIG_IGN ? 1 : handler == handle ? 2 : 3;
}

OPAQUE void show(void)
{
	stack_t stack;

	for (int number = 1; number < 32; number++) {
		struct sigaction action;

		sigaction(number, NULL, &action);
		printf("%d:%d:%x:%d ", number, kind(action.sa_handler),
		       action.sa_flags & ~LIBC_OWN_FLAG, sigismember(&action.sa_mask, SIGHUP));
	}
	sigaltstack(NULL, &stack);
	printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
}

int main(void)
{
	struct sigaction once = {.sa_handler = handle, .sa_flags = SA_RESETHAND}, saved;

	show();
	printf("%d\n", kind(signal(SIGINT, handle)));
	printf("%d\n", kind(sysv_signal(SIGABRT, handle)));
	show();
	sigaddset(&once.sa_mask, SIGHUP);
	sigaction(SIGTERM, &once, &saved);
	show();
	raise(SIGTERM);
	show();
	/* Programs do pass one object twice, whatever the prototype says. */
	struct sigaction *volatile same = &saved;
	sigaction(SIGTERM, &saved, same);
	show();
	printf("%d\n", kind(signal(SIGINT, SIG_DFL)));
	printf("%d\n", signal(SIGKILL, handle) == SIG_ERR);
	show();
	printf("%d\n", system("exit 0"));
	show();
	return 0;
}
