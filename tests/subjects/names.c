/* Functions to choose among. Each is called once, and `items` and `dispatch` a few times. */
#include <stdio.h>
#include <stdlib.h>

#include "case.h"

#define DEFINE(name)                                                                               \
	OPAQUE int name(int n)                                                                     \
	{                                                                                          \
		return n * __LINE__ + 1000;                                                        \
	}

DEFINE(parse_header)
DEFINE(parse_body)
DEFINE(send_reply)
DEFINE(PMPI_Send)
int MPI_Send(int n) __attribute__((weak, alias("PMPI_Send")));

OPAQUE long items(long first, long second)
{
	return first * second;
}

OPAQUE int dispatch(int (*function)(int), int n)
{
	return function(n) + 1;
}

int main(int argc, char **argv)
{
	long sum = parse_header(1) + parse_body(2) + send_reply(3) + MPI_Send(4);

	sum += items(3, 5) + items(4, 0) + items(-1, 7) + items(0x10000, 0x10000) + items(0x101, 1);
	if (argc > 1)
		sum += dispatch(parse_body, 1) + dispatch(parse_body, 2) + dispatch(abs, -3);
	for (long key = argc > 2 ? strtol(argv[2], NULL, 10) : 0; key > 0; key--)
		items(key, 1);
	printf("%ld\n", sum);
	return 0;
}
