/* tracer PID: traces it as a debugger would, until it is killed. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	if (count != 2 || ptrace(PTRACE_SEIZE, strtol(arguments[1], NULL, 10), 0, 0) < 0)
		return 1;
	puts("traced");
	fflush(stdout);
	return pause();
}
