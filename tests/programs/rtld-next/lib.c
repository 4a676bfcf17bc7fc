#include <dlfcn.h>

#include "case.h"

OPAQUE void *find_next(const char *name)
{
	return dlsym(RTLD_NEXT, name);
}

int puts(const char *text)
{
	int (*next)(const char *) = find_next("puts");

	return next("wrapped") + next(text);
}
