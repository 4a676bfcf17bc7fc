/* can-count hardware|software|kernel: whether the kernel lets this user open such an event. */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = strcmp(kind, "hardware") == 0 ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
		.config = 1, /* instructions, or task-clock */
		.exclude_kernel = strcmp(kind, "kernel") != 0,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
}
