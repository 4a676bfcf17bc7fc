#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>

#include "case.h"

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
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t offset;

	unw_getcontext(&context);
	unw_init_local(&cursor, &context);
	unw_get_proc_name(&cursor, name, sizeof(name), &offset);
	printf("this frame is in %s\n", name);
}

int main(void)
{
	hooked(1);
	bystander();
	return 0;
}
