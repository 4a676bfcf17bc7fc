/* Overwrites its arguments and environment, changes directory, and makes a call. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case.h"

OPAQUE int work(int n)
{
	return n * 1000;
}

int main(int argc, char **argv)
{
	for (char **text = environ; *text; text++)
		memset(*text, 'x', strlen(*text));
	for (int i = 0; i < argc; i++)
		memset(argv[i], 'x', strlen(argv[i]));
	clearenv();
	return chdir("/") + work(0);
}
