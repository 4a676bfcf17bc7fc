#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

/* The library looks for libc's functions with this, and does not find these two. */
void *dlsym(void *handle, const char *name)
{
	void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);

	(void)handle;
	if (strcmp(name, "_Fork") == 0 || strcmp(name, "execveat") == 0)
		return NULL;
	return ((__typeof__(&dlsym))dlvsym(libc, "dlsym", "GLIBC_2.34"))(libc, name);
}

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

int main(int argc, char **argv)
{
	char *again[] = {argv[0], "child", NULL};
	int status, result;

	if (argc > 1)
		return 3;
	if (_Fork() == 0)
		_exit(execveat(AT_FDCWD, again[0], again, environ, 0));
	wait(&status);
	result = execveat(AT_FDCWD, "./missing", again, environ, 0);
	printf("%d %d", result, errno);
	printf(" %#x %d\n", status, work(1));
	return 0;
}
