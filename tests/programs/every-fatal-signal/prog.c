#include <signal.h>

#include "worker.h"

int main(void)
{
	for (int number = 1; number <= 64; number++)
		if (number != SIGKILL && (number < SIGSTOP || number > SIGTTOU))
			IN_WORKER(signal(number, SIG_DFL), work_times(10), kill(getpid(), number));
	return 0;
}
