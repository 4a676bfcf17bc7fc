/*
 * compete PINNED CYCLES ROTATING COMMAND...: runs the command beside other users of the PMU. The
 * first two are how many counters of instructions and of cycles are held on each CPU, as the
 * watchdog holds one. The third is how many events take turns with those of the command.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void open_events(const char *count, int config, int cpu)
{
	struct perf_event_attr attr = {.size = sizeof(attr),
				       .config = config,
				       .pinned = cpu >= 0,
				       .inherit = cpu < 0,
				       .exclude_kernel = 1};

	for (long left = strtol(count, NULL, 10); left > 0; left--)
		if (syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0) < 0)
			err(125, "perf_event_open");
}

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(125, "usage: compete PINNED CYCLES ROTATING COMMAND...");
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		open_events(argv[1], PERF_COUNT_HW_INSTRUCTIONS, cpu);
		open_events(argv[2], PERF_COUNT_HW_CPU_CYCLES, cpu);
	}
	open_events(argv[3], PERF_COUNT_HW_INSTRUCTIONS, -1);
	execvp(argv[4], argv + 4);
	err(127, "%s", argv[4]);
}
