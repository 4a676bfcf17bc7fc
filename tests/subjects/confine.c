/* confine COMMAND...: runs it as a hardened service, killed for perf_event_open or for new code. */
#include <unistd.h>

#include "filter.h"

int main(int argc, char **argv)
{
	return argc < 2 ||
	       INSTALL_FILTER(KILL_ON(SYS_perf_event_open),
			      NO_NEW_CODE(SECCOMP_RET_KILL_PROCESS)) ||
	       execvp(argv[1], argv + 1);
}
