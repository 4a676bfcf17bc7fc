#include <dlfcn.h>
#include <sched.h>

#include "filter.h"
#include "worker.h"

/* libc's own prctl() installs a filter out of the library's sight, which it then tries in a child.
 */
static void confine_and_load(void *where)
{
	int (*set)(int, ...) = dlsym(where, "prctl");
	struct sock_fprog filter = {1, (struct sock_filter[]){ALLOW}};

	work_times(10);
	if (set(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    set(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) ||
	    unshare(CLONE_NEWUSER | CLONE_NEWPID) || !dlopen("./libplugin.so", RTLD_LAZY))
		_exit(125);
	IN_WORKER(dprintf(1, "the child is %d\n", getpid()));
}

int main(void)
{
	IN_WORKER(confine_and_load(RTLD_DEFAULT));
	IN_WORKER(confine_and_load(dlopen("libc.so.6", RTLD_LAZY)));
	return 0;
}
