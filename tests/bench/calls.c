/*
 * Times calls to empty functions, three ways in one process: plain, through the floor (a wrapper
 * that only takes the same readings twice), and to twins named hooked_*, which a tool may hook.
 *
 *   calls clock|counters CALLS   prints "one|sixteen PLAIN FLOOR HOOKED", in ns a call
 *   calls instructions CALLS     under the simulator, prints the instructions that a hook adds
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "../pmu/control.h"

#define OPAQUE __attribute__((noinline, weak, aligned(64)))
#define BATCHES 5
#define ORDER_SIZE (1 << 20) /* too long for a branch predictor to learn */
#define EACH(X)                                                                                    \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

typedef int function(void);

static uint64_t totals[16][3];
static uint32_t counters[2];
static uint8_t order[ORDER_SIZE];

static inline uint64_t kernel_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#define CLOCK_FLOOR(name, n, clock)                                                                \
	OPAQUE int name##_##n(void)                                                                \
	{                                                                                          \
		uint64_t start = clock();                                                          \
		int result = plain_##n();                                                          \
                                                                                                   \
		totals[n][0] += clock() - start;                                                   \
		return result;                                                                     \
	}

/* Returning a constant makes them just long enough for any tool to patch. */
#define DEFINE(n)                                                                                  \
	OPAQUE int plain_##n(void)                                                                 \
	{                                                                                          \
		return 1000 + (n);                                                                 \
	}                                                                                          \
	OPAQUE int hooked_##n(void)                                                                \
	{                                                                                          \
		return 1000 + (n);                                                                 \
	}                                                                                          \
	CLOCK_FLOOR(ticks, n, __rdtsc)                                                             \
	CLOCK_FLOOR(kernel, n, kernel_clock)                                                       \
	OPAQUE int counters_##n(void)                                                              \
	{                                                                                          \
		uint64_t first = __rdpmc((int)counters[0]), second = __rdpmc((int)counters[1]);    \
		int result = ticks_##n();                                                          \
                                                                                                   \
		totals[n][1] += __rdpmc((int)counters[0]) - first;                                 \
		totals[n][2] += __rdpmc((int)counters[1]) - second;                                \
		return result;                                                                     \
	}
EACH(DEFINE)

#define PLAIN(n) plain_##n,
#define HOOKED(n) hooked_##n,
#define TICKS(n) ticks_##n,
#define KERNEL(n) kernel_##n,
#define COUNTERS(n) counters_##n,
static function *const plain[] = {EACH(PLAIN)}, *const hooked[] = {EACH(HOOKED)};
static function *const ticks_floor[] = {EACH(TICKS)}, *const kernel_floor[] = {EACH(KERNEL)};
static function *const counters_floor[] = {EACH(COUNTERS)};

OPAQUE void call_all(function *const *table, unsigned mask, long calls)
{
	static unsigned long at;

	for (unsigned long i = at, end = at += calls; i < end; i++)
		table[order[i % ORDER_SIZE] & mask]();
}

static void open_counters(void)
{
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr), .config = i, .exclude_kernel = 1};
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
		struct perf_event_mmap_page *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);

		if (page == MAP_FAILED || !page->cap_user_rdpmc || !page->index)
			errx(3, "no counter can be read from user space");
		counters[i] = page->index - 1;
	}
}

/* The same choice as the library's. */
static function *const *clock_floor(void)
{
	FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "r");
	char source[32];
	int is_tsc = file && fgets(source, sizeof(source), file) && strcmp(source, "tsc\n") == 0;

	if (file)
		fclose(file);
	return is_tsc ? ticks_floor : kernel_floor;
}

static void compare(const char *label, function *const *floor, unsigned mask, long calls)
{
	function *const *tables[] = {plain, floor, hooked};
	uint64_t least[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

	for (int batch = 0; batch < BATCHES; batch++) {
		for (int i = 0; i < 3; i++) {
			uint64_t start = kernel_clock(), elapsed;

			call_all(tables[i], mask, calls);
			elapsed = kernel_clock() - start;
			least[i] = elapsed < least[i] ? elapsed : least[i];
		}
	}
	printf("%s %.2f %.2f %.2f\n", label, (double)least[0] / (double)calls,
	       (double)least[1] / (double)calls, (double)least[2] / (double)calls);
}

static int instructions_in(function *const *table, long calls)
{
	int before = sim_order(SIM_RETIRED);

	call_all(table, 0, calls);
	return sim_order(SIM_RETIRED) - before;
}

int main(int argc, char **argv)
{
	long calls = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	function *const *floor = clock_floor();

	if (calls < 1)
		errx(2, "usage: calls clock|counters|instructions CALLS");
	if (strcmp(argv[1], "instructions") == 0) {
		int added;

		instructions_in(hooked, 1);
		added = instructions_in(hooked, calls) - instructions_in(plain, calls);
		sim_order(SIM_OFF_PMU);
		printf("%.1f\n", added / (double)calls);
		return 0;
	}
	for (uint64_t i = 0, state = 1; i < ORDER_SIZE; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		order[i] = state >> 60;
	}
	if (strcmp(argv[1], "counters") == 0) {
		open_counters();
		floor = counters_floor;
	}
	compare("one", floor, 0, calls);
	compare("sixteen", floor, 15, calls);
	return 0;
}
