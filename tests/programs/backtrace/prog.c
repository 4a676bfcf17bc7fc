#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#include "case.h"

/* Frames that are not the program's own are left out. */
OPAQUE int level_three(int n)
{
	void *frames[32];
	int depth = backtrace(frames, 32);
	for (int i = 0; i < depth; i++) {
		Dl_info info;
		const char *name = dladdr(frames[i], &info) ? info.dli_sname : NULL;
		if (name && (strncmp(name, "level_", 6) == 0 || strcmp(name, "main") == 0))
			printf("%s ", name);
	}
	return n;
}

OPAQUE int level_two(int n)
{
	return level_three(n * 1000) + 1;
}

OPAQUE int level_one(int n)
{
	return level_two(n * 1000) + 1;
}

int main(void)
{
	for (int i = 0; i < 3; i++)
		printf("%d\n", level_one(i));
	return 0;
}
