#include <dlfcn.h>
#include <stdio.h>

#include "case.h"

OPAQUE void log_caller(int n)
{
	Dl_info info;
	int known = dladdr(__builtin_return_address(0), &info) && info.dli_sname;
	printf("%s: %d\n", known ? info.dli_sname : "unknown", n);
}

OPAQUE void load(int n)
{
	log_caller(n * 1000);
}

OPAQUE void store(int n)
{
	log_caller(n * 7000);
}

int main(void)
{
	for (int i = 0; i < 3; i++) {
		load(i);
		store(i);
	}
	return 0;
}
