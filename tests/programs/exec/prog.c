#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

int main(int argc, char **argv)
{
	int sum = 0;
	for (int i = 0; i < 10; i++)
		sum += work(i + argc);
	execl("./missing", "missing", (char *)NULL);
	printf("%s\n", strerror(errno));
	printf("image %d: %d\n", argc, sum + work(0));
	fflush(stdout);
	if (argc == 1)
		execl(argv[0], argv[0], "second", (char *)NULL);
	else if (argc == 2)
		execvp(argv[0], (char *[]){argv[0], "the", "third", NULL});
	return argc;
}
