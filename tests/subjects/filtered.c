/* filtered kill|no-rename|no-code|harmless COMMAND...: runs it under a seccomp filter. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "filter.h"

static int install(const char *kind)
{
	if (strcmp(kind, "kill") == 0)
		return INSTALL_FILTER(KILL_ON(SYS_flock));
	if (strcmp(kind, "no-rename") == 0)
		return INSTALL_FILTER(KILL_ON(SYS_renameat2));
	if (strcmp(kind, "no-code") == 0)
		return INSTALL_FILTER(NO_NEW_CODE(SECCOMP_RET_ERRNO | EPERM));
	return INSTALL_FILTER(KILL_ON(SYS_perf_event_open), KILL_ON(SYS_reboot));
}

int main(int count, char **arguments)
{
	return count < 3 || install(arguments[1]) || execvp(arguments[2], arguments + 2);
}
