#include <dlfcn.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	__typeof__(&sigaction) next = dlsym(RTLD_NEXT, "sigaction");

	return next(number, action, old);
}

__attribute__((constructor)) static void load(void)
{
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
	syscall(SYS_write, 1, "first\n", 6);
}
