#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "case.h"
#include "filter.h"

OPAQUE void *work(void *text)
{
	puts(text);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	work("before");
	if (INSTALL_FILTER(KILL_ON(SYS_perf_event_open), NO_NEW_CODE(SECCOMP_RET_KILL_PROCESS)))
		return 1;
	pthread_create(&thread, NULL, work, "after");
	pthread_join(thread, NULL);
	return dlopen("./libplugin.so", RTLD_LAZY) == NULL;
}
