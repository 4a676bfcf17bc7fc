#include <stdio.h>

#include "case.h"

OPAQUE int show(int index, const char *word)
{
	return printf("%d: %s\n", index, word) < 0;
}

int main(int argc, char **argv)
{
	int failed = 0;
	for (int i = 0; i < argc && i < 10; i++)
		failed |= show(i, argv[i]);
	return failed;
}
