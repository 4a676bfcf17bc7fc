#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "case.h"

#define PUSH "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16;"
#define POP "pop %rbx; .cfi_adjust_cfa_offset -8; .cfi_restore %rbx;"

int finds_main(void)
{
	void *frames[32];
	Dl_info info;
	for (int i = backtrace(frames, 32); i--;)
		if (dladdr(frames[i], &info) && info.dli_sname &&
		    strcmp(info.dli_sname, "main") == 0)
			return 1;
	return 0;
}

int call_first(void), call_direct(void), call_indirect(int (*callee)(void));
FUNCTION(forty, "mov $40, %eax; ret");
FUNCTION(call_first, "call forty; add $1, %eax; ret");
FUNCTION(call_direct, PUSH "call finds_main; add $10, %eax;" POP "ret");
/* This call returns to the fourth byte. */
FUNCTION(call_indirect, PUSH "call *%rdi; add $20, %eax;" POP "ret");

int main(void)
{
	for (int i = 0; i < 10; i++)
		printf("%d %d %d\n", call_first(), call_direct(), call_indirect(finds_main));
	return 0;
}
