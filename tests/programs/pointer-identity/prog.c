#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "case.h"

size_t (*in_data)(const char *) = strlen;

OPAQUE int same(void *a, void *b)
{
	return a == b;
}

OPAQUE size_t measure(const char *text)
{
	return strlen(text) + 1;
}

int main(int argc, char **argv)
{
	size_t total = 0;

	(void)argc;
	for (int i = 0; i < 10; i++)
		total += measure(argv[0]);
	printf("%zu %d %d\n", total, same(strlen, in_data),
	       same(strlen, dlsym(RTLD_DEFAULT, "strlen")));
	return 0;
}
