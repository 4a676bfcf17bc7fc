#include "machine/selftest.h"

#include <sys/mman.h>

#include "counters/schedule.h"
#include "rt/child.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "tool.h"

#define SHORT_ITERATIONS 100
#define TRIES 3

static int try_open(uint32_t type, uint64_t config, bool in_kernel)
{
	struct perf_event_attr attr = {.size = sizeof(attr),
				       .type = type,
				       .config = config,
				       .disabled = true,
				       .exclude_kernel = !in_kernel};
	int fd = (int)pms_sys(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	pms_file_close(fd);
	return PMS_MIN(fd, 0);
}

static void open_events(void *data)
{
	*(struct selftest_opening *)data = (struct selftest_opening){
		.software = try_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, false),
		.in_kernel = try_open(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true),
		.hardware = try_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false),
	};
}

struct selftest_opening selftest_open_events(void)
{
	struct selftest_opening opening = {0};
	int error = pms_child_run(open_events, &opening, sizeof(opening));

	return error ? (struct selftest_opening){error == -EINTR, error, error, error} : opening;
}

/* An interrupt only ever adds to a count, so the least is kept. UINT64_MAX if none was valid. */
static uint64_t least_count(struct pms_group *group, uint64_t iterations)
{
	uint64_t least = UINT64_MAX, before[PMS_COUNTERS_MAX], after[PMS_COUNTERS_MAX];

	for (int try = 0, valid = 0; valid < TRIES && try < 4 * TRIES; try++) {
		uint64_t off_pmu = pms_group_read(group, before);

		pms_arch_known_loop(iterations);
		if (pms_group_read(group, after) == off_pmu && off_pmu != PMS_UNREAD) {
			least = PMS_MIN(least, after[0] - before[0]);
			valid++;
		}
	}
	return least;
}

/* Counts a long loop and a short one. Their difference cancels the cost of reading the counter. */
static void count_in(struct pms_group *group, struct selftest_count *result,
		     struct selftest_loop *loop)
{
	uint64_t fewer = least_count(group, SHORT_ITERATIONS);
	uint64_t more = least_count(group, SHORT_ITERATIONS + SELFTEST_ITERATIONS);

	result->was_read = fewer != UINT64_MAX && more != UINT64_MAX;
	result->count = more > fewer ? more - fewer : 0;
	if (result == &loop->instructions) {
		loop->user_reads = group->mode == PMS_GROUP_USER_READS;
		loop->read_ns = pms_group_read_time(group);
	}
}

/* A hybrid CPU has a group for each kind of core, and one of them runs. */
static void count_event(const char *name, struct selftest_count *result, struct selftest_loop *loop)
{
	static struct pms_schedule schedule;
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = complain_line};
	struct pms_event_list list;

	pms_events_parse(&list, NULL, name, (char *[]){NULL}, &parser);
	pms_schedule_make(&schedule, &list);
	result->source = schedule.fates[0].source;
	result->reason = schedule.fates[0].reason;
	for (unsigned i = 0; i < schedule.group_count && !result->was_read; i++) {
		struct pms_group group = {0};

		if (pms_group_open(&group, &schedule.groups[i], schedule.user_reads) == 0 &&
		    pms_group_is_running(&group))
			count_in(&group, result, loop);
		pms_group_close(&group);
	}
	pms_pool_release(&pool);
}

static void count_loop(void *data)
{
	struct selftest_loop *loop = data;

	count_event("instructions", &loop->instructions, loop);
	count_event("branches", &loop->branches, loop);
}

struct selftest_loop selftest_count_loop(void)
{
	struct selftest_loop loop = {
		.instructions.reason = "no process could be started to try it; check 'ulimit -u'"};

	loop.faulted = pms_child_run(count_loop, &loop, sizeof(loop)) == -EINTR;
	return loop;
}

static void make_code(void *succeeded)
{
	char *page = pms_sys_map(pms_page_size);

	*(bool *)succeeded =
		page && pms_sys_protect((uintptr_t)page, 1, PROT_READ | PROT_EXEC) == 0;
}

bool selftest_can_patch(void)
{
	bool succeeded = false;

	pms_child_run(make_code, &succeeded, sizeof(succeeded));
	return succeeded;
}
