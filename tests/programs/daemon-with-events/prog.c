#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

int main(void)
{
	char text[64] = "";
	int ends[2], sum, intact = 1;

	setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256});
	sum = work(0);
	closefrom(3);
	if (pipe(ends) || write(ends[1], "all of it", 9) != 9)
		return 1;
	for (int fd = 200; fd < 240; fd++)
		dup2(ends[0], fd);
	for (int i = 0; i < 10; i++)
		sum += work(i);
	for (int fd = 200; fd < 240; fd++)
		intact &= close(fd) == 0;
	printf("%d %zd %s %d\n", sum, read(ends[0], text, sizeof(text)), text, intact);
	return 0;
}
