#include <pthread.h>
#include <sys/prctl.h>

#include "worker.h"

/* arm64 has this from Linux 6.12. Before that it fails, and must change nothing. */
OPAQUE void forbid(void)
{
	printf("%d\n", prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
}

OPAQUE void nap(void)
{
	usleep(20000);
}

static void *work_in_thread(void *unused)
{
	work_times(10);
	return unused;
}

int main(void)
{
	pthread_t thread;

	work_times(10);
	forbid();
	nap();
	pthread_create(&thread, NULL, work_in_thread, NULL);
	pthread_join(thread, NULL);
	IN_WORKER(work_times(10));
	return 0;
}
