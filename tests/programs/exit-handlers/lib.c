#include <stdio.h>

#include "case.h"

OPAQUE void note(const char *where)
{
	printf("called from %s\n", where);
}

__attribute__((destructor)) static void unload(void)
{
	note("the destructor of the library");
}
