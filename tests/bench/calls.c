/*
 * Times calls to empty functions, three ways in one process: plain, through the floor (a wrapper
 * that only takes the same readings twice), and to twins named hooked_*, which a tool may hook.
 *
 *   calls clock|counters CALLS SET...   prints "SET PLAIN FLOOR HOOKED" for each, in ns a call
 *   calls instructions CALLS            on the simulator, prints the instructions that a hook adds
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#include "../pmu/control.h"
#include "many.h"

#define OPAQUE __attribute__((noinline, weak, aligned(64)))
#define BATCHES 5
#define ORDER_SIZE (1 << 20) /* too long for a branch predictor to learn */
#define MAPPED_STACK_SIZE (2 << 20)
#define EACH(X)                                                                                    \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

typedef int function(int);

static __thread uint64_t totals[16][3];
static uint32_t counters[2];
static uint16_t order[ORDER_SIZE];
static function *const *floor_table;
static long calls;

static inline uint64_t kernel_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#define CLOCK_FLOOR(name, n, clock)                                                                \
	OPAQUE int name##_##n(int key)                                                             \
	{                                                                                          \
		uint64_t start = clock();                                                          \
		int result = plain_##n(key);                                                       \
                                                                                                   \
		totals[n][0] += clock() - start;                                                   \
		return result;                                                                     \
	}

/* Returning a constant makes them just long enough for any tool to patch. */
#define DEFINE(n)                                                                                  \
	OPAQUE int plain_##n(int key)                                                              \
	{                                                                                          \
		(void)key;                                                                         \
		return 1000 + (n);                                                                 \
	}                                                                                          \
	OPAQUE int hooked_##n(int key)                                                             \
	{                                                                                          \
		(void)key;                                                                         \
		return 1000 + (n);                                                                 \
	}                                                                                          \
	CLOCK_FLOOR(ticks, n, __rdtsc)                                                             \
	CLOCK_FLOOR(kernel, n, kernel_clock)                                                       \
	OPAQUE int counters_##n(int key)                                                           \
	{                                                                                          \
		uint64_t first = __rdpmc((int)counters[0]), second = __rdpmc((int)counters[1]);    \
		int result = ticks_##n(key);                                                       \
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

MANY(plain_many);
MANY(many);

/* Each is a jump to function 0 of its kind, padded so that any tool can patch it. */
#define JUMPER(kind)                                                                               \
	function kind##_jumper;                                                                    \
	__asm__(".pushsection .text; .balign 64; .globl " #kind "_jumper\n"                        \
		".type " #kind "_jumper, %function\n" #kind "_jumper: .cfi_startproc\n"            \
		"mov $1000, %eax; jmp " #kind "_0; .cfi_endproc\n"                                 \
		".size " #kind "_jumper, . - " #kind "_jumper; .popsection")
JUMPER(plain);
JUMPER(hooked);
static function *const plain_tail[] = {plain_jumper}, *const hooked_tail[] = {hooked_jumper};

/* The calls that one row of the benchmark makes. */
struct set {
	const char *name;
	function *const *plain, *const *hooked;
	void (*loop)(function *const *table, const struct set *set);
	unsigned function_mask, key_mask;
	bool on_every_cpu;
};

OPAQUE void call_at_random(function *const *table, const struct set *set)
{
	static __thread unsigned long at;
	unsigned function_mask = set->function_mask, key_mask = set->key_mask;

	for (unsigned long i = at, end = at += calls; i < end; i++) {
		unsigned random = order[i % ORDER_SIZE];

		table[random & function_mask]((int)(random & key_mask));
	}
}

/* The floor has too few functions for this. */
static void call_in_turn(function *const *table, const struct set *set)
{
	if (table == floor_table) {
		call_at_random(table, set);
		return;
	}
	for (long left = calls; left > 0; left -= MANY_COUNT)
		for (int i = 0; i < MANY_COUNT; i++)
			table[i](0);
}

/* Its own probe is spread over all the calls. */
OPAQUE void hooked_parent(function *const *table, const struct set *set)
{
	call_at_random(table, set);
	__asm__ volatile(""); /* so that it is no tail call */
}

/* glibc's makecontext passes whole registers on x86-64, so the arguments may be pointers. */
static void call_on_mapped_stack(function *const *table, const struct set *set)
{
	static void *stack;
	ucontext_t here, there;

	if (!stack)
		stack = mmap(NULL, MAPPED_STACK_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (stack == MAP_FAILED || getcontext(&there) != 0)
		err(1, "no stack could be mapped");
	there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = MAPPED_STACK_SIZE};
	there.uc_link = &here;
	makecontext(&there, (void (*)(void))call_at_random, 2, table, set);
	swapcontext(&here, &there);
}

/* Two copies of one loop, 256 KiB apart, so that their calls hash to one entry of the site table.
 */
void first_site(function *callee, long count), second_site(function *callee, long count);
__asm__(".macro call_loop name\n"
	".globl \\name; .type \\name, %function\n"
	"\\name: .cfi_startproc\n"
	"	push %rbx; push %rbp; push %rax; .cfi_adjust_cfa_offset 24\n"
	"	mov %rdi, %rbp; mov %rsi, %rbx\n"
	"1:	call *%rbp; dec %rbx; jnz 1b\n"
	"	pop %rax; pop %rbp; pop %rbx; .cfi_adjust_cfa_offset -24\n"
	"	ret; .cfi_endproc; .size \\name, . - \\name\n"
	".endm\n"
	".pushsection .text; .balign 64\n"
	"call_loop first_site; .org first_site + 256 * 1024, 0xcc\n"
	"call_loop second_site; .popsection");

static void call_from_first_site(function *const *table, const struct set *set)
{
	(void)set;
	first_site(table[0], calls);
}

/* The other site is seen first, so this is the one that is displaced. */
static void call_from_second_site(function *const *table, const struct set *set)
{
	(void)set;
	first_site(table[0], 1);
	second_site(table[0], calls);
}

static const struct set sets[] = {
	{"one", plain, hooked, .loop = call_at_random},
	{"sixteen", plain, hooked, .loop = call_at_random, .function_mask = 15},
	{"keys", plain, hooked, .loop = call_at_random, .key_mask = 1023},
	{"threads", plain, hooked, .loop = call_at_random, .on_every_cpu = true},
	{"many", plain_many, many, .loop = call_in_turn},
	{"nested", plain, hooked, .loop = hooked_parent},
	{"tail", plain_tail, hooked_tail, .loop = call_at_random},
	{"mapped", plain, hooked, .loop = call_on_mapped_stack},
	{"first", plain, hooked, .loop = call_from_first_site},
	{"second", plain, hooked, .loop = call_from_second_site},
};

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

struct trial {
	const struct set *set;
	pthread_t thread;
	uint64_t least[3];
};

static pthread_barrier_t in_step;

static void *run_trial(void *data)
{
	struct trial *trial = data;
	function *const *tables[] = {trial->set->plain, floor_table, trial->set->hooked};

	for (int batch = 0; batch < BATCHES; batch++) {
		for (int i = 0; i < 3; i++) {
			uint64_t start, elapsed;

			pthread_barrier_wait(&in_step);
			start = kernel_clock();
			trial->set->loop(tables[i], trial->set);
			elapsed = kernel_clock() - start;
			if (!batch || elapsed < trial->least[i])
				trial->least[i] = elapsed;
		}
	}
	return NULL;
}

/* With several threads, the mean of their least times. */
static void compare(const struct set *set)
{
	int count = set->on_every_cpu ? get_nprocs() : 1;
	struct trial trials[count];
	double sums[3] = {0};

	pthread_barrier_init(&in_step, NULL, count);
	for (int i = count - 1; i >= 0; i--) {
		trials[i].set = set;
		if (i && pthread_create(&trials[i].thread, NULL, run_trial, &trials[i]) != 0)
			errx(1, "no thread could be made");
	}
	run_trial(&trials[0]);
	for (int i = 0; i < count; i++) {
		if (i)
			pthread_join(trials[i].thread, NULL);
		for (int way = 0; way < 3; way++)
			sums[way] += (double)trials[i].least[way] / (double)(calls * count);
	}
	pthread_barrier_destroy(&in_step);
	printf("%s %.2f %.2f %.2f\n", set->name, sums[0], sums[1], sums[2]);
}

static int instructions_in(function *const *table)
{
	int before = sim_order(SIM_RETIRED);

	call_at_random(table, &sets[0]);
	return sim_order(SIM_RETIRED) - before;
}

int main(int argc, char **argv)
{
	calls = argc >= 3 ? strtol(argv[2], NULL, 10) : 0;
	floor_table = clock_floor();
	if (calls < 1)
		errx(2, "usage: calls clock|counters|instructions CALLS [SET...]");
	/* Time for a tool to attach. */
	if (getenv("CALLS_WAIT"))
		getchar();
	if (strcmp(argv[1], "instructions") == 0) {
		int added;

		instructions_in(hooked);
		added = instructions_in(hooked) - instructions_in(plain);
		sim_order(SIM_OFF_PMU);
		printf("%.1f\n", added / (double)calls);
		return 0;
	}
	for (uint64_t i = 0, state = 1; i < ORDER_SIZE; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		order[i] = state >> 48;
	}
	if (strcmp(argv[1], "counters") == 0) {
		open_counters();
		floor_table = counters_floor;
	}
	for (int i = 3; i < argc; i++)
		for (size_t at = 0; at < sizeof(sets) / sizeof(*sets); at++)
			if (strcmp(argv[i], sets[at].name) == 0)
				compare(&sets[at]);
	return 0;
}
