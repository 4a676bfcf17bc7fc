#include <stdio.h>
#include <ucontext.h>

#include "case.h"

/* From libunwind.h, which the sysroot for arm64 lacks. */
#define UNW(name) __asm__("_UL" BY_ARCH("x86_64", "aarch64") "_" name)
int unw_init_local(void *cursor, ucontext_t *context) UNW("init_local");
int unw_get_proc_name(void *cursor, char *name, size_t size, unsigned long *offset)
	UNW("get_proc_name");

#define GAP(name)                                                                                  \
	OPAQUE void name(void)                                                                     \
	{                                                                                          \
		__asm__(".zero 65536");                                                            \
	}

GAP(before)

OPAQUE int hooked(int n)
{
	return n * 1000 + 1;
}

GAP(after)

OPAQUE void bystander(void)
{
	char name[64] = "no function";
	unsigned long cursor[4096], offset;
	ucontext_t context;

	getcontext(&context);
	unw_init_local(cursor, &context);
	unw_get_proc_name(cursor, name, sizeof(name), &offset);
	printf("this frame is in %s\n", name);
}

int main(void)
{
	hooked(1);
	bystander();
	return 0;
}
