#include "counters/group.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

#include "rt/file.h"
#include "rt/filter.h"
#include "rt/sys.h"

/*
 * Top-down shares are valid only for a long call. It must take far more slots than the probe does,
 * and a large part of all slots since they were zeroed, because a share's resolution is 1/255 of
 * those.
 */
#define LEAST_SLOTS 200000
#define LEAST_PART_OF_SLOTS 3

#define MOST_GENERAL_COUNTERS 31
#define TIMED_READS 32

static int open_event(const struct perf_event_attr *attr, int leader)
{
	return (int)pms_sys(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static void attempt_open(void *unused)
{
	(void)unused;
	open_event(NULL, -1);
	pms_sys(SYS_ioctl, -1, PERF_EVENT_IOC_ID);
	pms_sys(SYS_close, -1);
}

bool pms_group_may_open(void)
{
	static struct pms_filter_trial trial = {.attempt = attempt_open};

	return pms_filter_survives(&trial);
}

static int open_branches(uint32_t type, int leader, bool disabled)
{
	return open_event(&(struct perf_event_attr){.size = sizeof(struct perf_event_attr),
						    .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS |
							      (uint64_t)type << 32,
						    .disabled = disabled,
						    .exclude_kernel = true},
			  leader);
}

int pms_group_hold_pmu(void)
{
	return open_branches(0, -1, true);
}

/* No fixed counter counts branches, and the kernel refuses a group that could never fit. */
unsigned pms_group_general_counters(uint32_t type)
{
	int fds[MOST_GENERAL_COUNTERS];
	unsigned count = 0;

	while (count < PMS_COUNT(fds) &&
	       (fds[count] = open_branches(type, count ? fds[0] : -1, false)) >= 0)
		count++;
	for (unsigned i = count; i--;)
		pms_file_close(fds[i]);
	return count;
}

static int add(struct pms_group *group, const struct pms_event_code *code, bool user_reads)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = code->type,
		.config = code->config,
		.config1 = code->config1,
		.config2 = code->config2,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = group->count == 0,
		.pinned = group->count == 0 && group->plan->pinned,
		.exclude_user = !code->user,
		.exclude_kernel = !code->kernel,
		/* In an arm64 guest, the hypervisor's work would otherwise be counted too. */
		.exclude_hv = code->scope == PMS_SCOPE_CORE,
	};
	int leader = group->count ? group->fds[0] : -1, fd = -EOPNOTSUPP;

	/* Apple's PMU rejects an event unless exclude_guest is set, so retry with it. */
	for (int tries = 0; tries < 2 && fd == -EOPNOTSUPP; attr.exclude_guest = ++tries)
		fd = user_reads ? pms_arch_open_counter(&attr, leader, open_event)
				: open_event(&attr, leader);
	if (fd < 0)
		return fd;
	pms_sys(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &group->ids[group->count]);
	group->fds[group->count++] = fd;
	return 0;
}

/*
 * Whether the descriptor is still our event. This compares ids, because fstat() cannot tell a perf
 * event from an eventfd that has reused its number.
 */
static bool still_ours(const struct pms_group *group, unsigned index)
{
	uint64_t id = ~group->ids[index];

	return group->fds[index] >= 0 &&
	       pms_sys(SYS_ioctl, group->fds[index], PERF_EVENT_IOC_ID, &id) == 0 &&
	       id == group->ids[index];
}

void pms_group_close_descriptors(struct pms_group *group)
{
	for (unsigned i = 0; i < group->count; i++) {
		if (still_ours(group, i))
			pms_file_close(group->fds[i]);
		group->fds[i] = -1;
	}
}

void pms_group_blank_pages(const struct pms_group *group)
{
	for (unsigned i = 0; i < group->count && group->mode == PMS_GROUP_USER_READS; i++)
		pms_sys_mmap((uintptr_t)group->pages[i], pms_page_size, PROT_READ,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, NULL);
}

void pms_group_close(struct pms_group *group)
{
	group->mode = PMS_GROUP_CLOSED;
	pms_group_close_descriptors(group);
	for (unsigned i = 0; i < group->count; i++) {
		pms_sys_unmap((const void *)group->pages[i], pms_page_size);
		group->pages[i] = NULL;
	}
}

/*
 * Maps the events' perf pages from index `first` on. Returns whether all the group's pages allow
 * user reads.
 */
static bool map_pages(struct pms_group *group, unsigned first)
{
	bool readable = first == 0;

	for (unsigned i = first; i < group->count; i++) {
		group->pages[i] = pms_sys_mmap(0, pms_page_size, PROT_READ, MAP_SHARED,
					       group->fds[i], &group->map_error);
		readable = readable && group->pages[i] && group->pages[i]->cap_user_rdpmc;
	}
	return readable;
}

static bool read_totals(const struct pms_group *group, struct pms_group_totals *totals)
{
	totals->count = totals->enabled = totals->running = 0;
	pms_sys(SYS_read, group->fds[0], totals, sizeof(*totals));
	return totals->count == group->count;
}

static bool runs_by_system(const struct pms_group *group)
{
	struct pms_group_totals totals;
	uint64_t running;

	if (!read_totals(group, &totals))
		return false;
	running = totals.running;
	return read_totals(group, &totals) && totals.running > running;
}

/*
 * Detects that user reads are switched off although the page sets cap_user_rdpmc: the page's index
 * is then 0 even while the event counts.
 */
static bool runs_with_no_index(const struct pms_group *group)
{
	const volatile struct perf_event_mmap_page *page = group->pages[0];
	uint32_t sequence = page->lock;

	return !page->index && runs_by_system(group) && page->lock == sequence;
}

bool pms_group_was_evicted(const struct pms_group *group)
{
	struct pms_group_totals totals;

	return !read_totals(group, &totals);
}

bool pms_group_has_uncommon_counter(const struct pms_group *group)
{
	for (unsigned i = 0; i < group->count && group->plan->uncommon_counters; i++) {
		uint32_t index = group->pages[i]->index;

		if (index && !pms_page_names_a_counter(index, group->plan->uncommon_counters))
			return true;
	}
	return false;
}

static int start(struct pms_group *group, bool user_reads)
{
	long result;

	/*
	 * Map the pages before any read(). A page that is mapped after one has an offset that is
	 * 2^width too low until the next context switch.
	 */
	user_reads = map_pages(group, user_reads ? 0 : 1);
	result = pms_sys(SYS_ioctl, group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	group->got_uncommon_counter = user_reads && pms_group_has_uncommon_counter(group);
	user_reads = user_reads && !group->got_uncommon_counter && !runs_with_no_index(group);
	group->mode = user_reads ? PMS_GROUP_USER_READS : PMS_GROUP_SYSTEM_READS;

	/*
	 * Close each descriptor whose mapped page is enough. The leader's stays open for groups
	 * that use read(), and for top-down shares, whose thread totals only read() gives. A
	 * pinned group is only a trial, which is closed at once.
	 */
	for (unsigned i = 0; i < group->count && result == 0 && !group->plan->pinned; i++) {
		if (group->pages[i] && (i > 0 || (user_reads && !group->plan->has_shares))) {
			pms_file_close(group->fds[i]);
			group->fds[i] = -1;
		} else if ((group->fds[i] = pms_file_move_high(group->fds[i])) < 0) {
			result = group->fds[i];
		}
	}
	return (int)result;
}

int pms_group_open(struct pms_group *group, const struct pms_group_plan *plan, bool user_reads)
{
	int error = 0;

	*group = (struct pms_group){.plan = plan, .generation = group->generation};
	for (unsigned i = 0; i < plan->count && !error; i++)
		error = add(group, &plan->codes[i], user_reads);
	if (!error && plan->count)
		error = start(group, user_reads);
	if (error) {
		pms_group_close(group);
		group->count = 0;
	}
	return error;
}

bool pms_group_is_running(struct pms_group *group)
{
	if (group->mode == PMS_GROUP_USER_READS)
		return group->pages[0]->index && !pms_group_has_uncommon_counter(group);
	return group->mode == PMS_GROUP_SYSTEM_READS && still_ours(group, 0) &&
	       runs_by_system(group);
}

static uint64_t read_by_system(struct pms_group *group, uint64_t *values)
{
	struct pms_group_totals totals;

	group->lost = !still_ours(group, 0);
	if (group->lost || !read_totals(group, &totals))
		return PMS_UNREAD;
	for (unsigned i = 0; i < group->count; i++)
		values[i] = totals.values[i];
	return totals.enabled - totals.running + group->generation;
}

static uint32_t faults;

void pms_group_note_fault(void)
{
	__atomic_fetch_add(&faults, 1, __ATOMIC_RELAXED);
}

/* A number that rises whenever the kernel rewrites one of the group's pages, or a read faults. */
static uint32_t count_changes(const struct pms_group *group)
{
	uint32_t sum;

	pms_barrier();
	sum = pms_load(&faults);
	for (unsigned i = 0; i < group->count; i++)
		sum += group->pages[i]->lock;
	pms_barrier();
	return sum;
}

static uint64_t page_value(const volatile struct perf_event_mmap_page *page, uint32_t index)
{
	unsigned spare_bits = -page->pmc_width & 63;

	return page->offset + ((int64_t)(pms_arch_counter(index - 1) << spare_bits) >> spare_bits);
}

/*
 * Returns PMS_UNREAD if the kernel rewrote a page meanwhile. It does not retry, because the retry's
 * cost would be charged to the open calls.
 */
PMS_INLINE uint64_t read_pages_but(const struct pms_group *group, uint64_t uncommon,
				   uint64_t *values)
{
	uint32_t changes = count_changes(group);
	uint64_t off_pmu = pms_group_time_off_pmu(group);

	if (!group->pages[0]->cap_user_rdpmc)
		return PMS_UNREAD;
	for (unsigned i = 0; i < group->count; i++) {
		uint32_t index = group->pages[i]->index;

		if (!pms_page_names_a_counter(index, uncommon))
			return PMS_UNREAD;
		values[i] = page_value(group->pages[i], index);
	}
	return count_changes(group) == changes ? off_pmu : PMS_UNREAD;
}

/* It is compiled twice, so that only a hybrid CPU pays for the check. */
static uint64_t read_pages(const struct pms_group *group, uint64_t *values)
{
	uint64_t uncommon = group->plan->uncommon_counters;

	return uncommon ? read_pages_but(group, uncommon, values)
			: read_pages_but(group, 0, values);
}

/*
 * The kernel may zero the slots and their shares whenever it rewrites the page. So this returns the
 * page's lock in place of the time off the PMU, and readings from before and after a rewrite are
 * never subtracted.
 */
static uint64_t read_shares(const struct pms_group *group, uint64_t *values)
{
	uint32_t changes = count_changes(group), lock = group->pages[0]->lock;
	uint64_t shares = 0;

	for (unsigned i = 0; i < group->count; i++) {
		const struct pms_event_code *code = &group->plan->codes[i];
		const volatile struct perf_event_mmap_page *page = group->pages[i];
		uint32_t index = page->index;

		if (!pms_page_names_a_counter(index, group->plan->uncommon_counters))
			return PMS_UNREAD;
		if (i == 0) {
			values[i] = pms_arch_counter(index - 1) & ~0ULL >> (-page->pmc_width & 63);
		} else if (code->role == PMS_EVENT_SHARE) {
			shares = shares ? shares : pms_arch_counter(index - 1);
			values[i] =
				(shares >> 8 * (code->share_byte & 7) & 0xff) * values[0] / 0xff;
		} else {
			values[i] = page_value(page, index);
		}
	}
	return count_changes(group) == changes ? lock + group->generation : PMS_UNREAD;
}

uint64_t pms_group_read(struct pms_group *group, uint64_t *values)
{
	if (group->mode == PMS_GROUP_USER_READS)
		return group->plan->has_shares ? read_shares(group, values)
					       : read_pages(group, values);
	return group->mode == PMS_GROUP_CLOSED ? PMS_UNREAD : read_by_system(group, values);
}

static PMS_NOINLINE uint64_t time_reads(uint32_t selector, unsigned rounds)
{
	uint64_t start = pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	do {
#pragma GCC unroll 32
		for (unsigned i = 0; i < TIMED_READS; i++)
			pms_arch_counter(selector);
	} while (--rounds);
	return pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* The difference of two runs cancels the clock's cost. An interrupt only adds to a run. */
uint64_t pms_group_read_time(const struct pms_group *group)
{
	uint32_t index = group->mode == PMS_GROUP_USER_READS ? group->pages[0]->index : 0;
	uint64_t least[2] = {UINT64_MAX, UINT64_MAX};

	if (!pms_page_names_a_counter(index, group->plan->uncommon_counters))
		return 0;
	for (unsigned run = 0; run < 4; run++) {
		uint64_t took = time_reads(index - 1, 1 + run % 2);

		least[run % 2] = PMS_MIN(least[run % 2], took);
	}
	return least[1] > least[0] + TIMED_READS ? (least[1] - least[0]) / TIMED_READS : 1;
}

bool pms_group_resolves(const struct pms_group *group, uint64_t elapsed, uint64_t slots)
{
	return !group->plan->has_shares ||
	       ((int64_t)elapsed >= LEAST_SLOTS &&
		(group->mode != PMS_GROUP_USER_READS || elapsed >= slots / LEAST_PART_OF_SLOTS));
}

/*
 * While an event is off the PMU, its page's offset is its full count. The kernel rewrites a group's
 * pages one after another, so another thread can find only some of them so.
 */
static bool read_resting_pages(const struct pms_group *group, uint64_t *values)
{
	for (unsigned i = 0; i < group->count; i++) {
		const volatile struct perf_event_mmap_page *page = group->pages[i];
		uint32_t sequence = pms_acquire(&page->lock), index = page->index;

		values[i] = page->offset;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (index || sequence % 2 || page->lock != sequence)
			return false;
	}
	return true;
}

/* Reads the totals without a system call. */
static bool totals_from_pages(const struct pms_group *group, bool own,
			      struct pms_group_totals *totals)
{
	const volatile struct perf_event_mmap_page *leader = group->pages[0];
	uint32_t sequence = pms_acquire(&leader->lock);
	bool was_read;

	totals->enabled = leader->time_enabled;
	totals->running = leader->time_running;
	was_read = leader->index ? own && read_pages(group, totals->values) != PMS_UNREAD
				 : read_resting_pages(group, totals->values);
	return was_read && leader->lock == sequence;
}

bool pms_group_totals(struct pms_group *group, bool own, struct pms_group_totals *totals)
{
	if (group->mode == PMS_GROUP_CLOSED)
		return false;
	if (group->mode == PMS_GROUP_USER_READS && !group->plan->has_shares)
		return totals_from_pages(group, own, totals);
	/* read() zeroes the top-down registers, so earlier readings become invalid. */
	group->generation += group->plan->has_shares ? 1ULL << 40 : 0;
	return still_ours(group, 0) && read_totals(group, totals);
}
