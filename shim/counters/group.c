#include "counters/group.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "rt/file.h"
#include "rt/sys.h"

static int open_event(const struct perf_event_attr *attr, int leader)
{
	return (int)pms_sys(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

void pms_group_attempt_open(void *unused)
{
	(void)unused;
	open_event(NULL, -1);
}

int pms_group_add(struct pms_group *group, const struct pms_event_code *code, bool user_reads)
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
		.exclude_user = !code->user,
		.exclude_kernel = !code->kernel,
	};
	int leader = group->count ? group->fds[0] : -1;
	int fd = user_reads ? pms_arch_open_counter(&attr, leader, open_event)
			    : open_event(&attr, leader);

	if (fd < 0)
		return fd;
	pms_sys(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &group->ids[group->count]);
	group->fds[group->count++] = fd;
	return 0;
}

/* fstat cannot tell a perf descriptor from an eventfd that has taken its number. */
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

/* Returns whether every page invites user reads. */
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

/* A page may invite reads that are switched off, and then names no counter even while it counts. */
static bool runs_with_no_index(const struct pms_group *group)
{
	const volatile struct perf_event_mmap_page *page = group->pages[0];
	uint32_t sequence = page->lock;
	uint64_t words[3 + PMS_COUNTERS_MAX] = {0}; /* count, time enabled, time running, values */

	return !page->index && pms_sys(SYS_read, group->fds[0], words, sizeof(words)) > 0 &&
	       words[2] && words[1] == words[2] && page->lock == sequence;
}

int pms_group_start(struct pms_group *group, bool user_reads)
{
	long result;

	/* Mapping comes first: after a read(), a new page is 2^width too low until the next switch.
	 */
	user_reads = map_pages(group, user_reads ? 0 : 1);
	result = pms_sys(SYS_ioctl, group->fds[0], PERF_EVENT_IOC_ENABLE, 0);
	user_reads = user_reads && !runs_with_no_index(group);

	for (unsigned i = 0; i < group->count && result == 0; i++) {
		if (group->pages[i] && (user_reads || i > 0)) {
			pms_file_close(group->fds[i]);
			group->fds[i] = -1;
		} else if ((group->fds[i] = pms_file_move_high(group->fds[i])) < 0) {
			result = group->fds[i];
		}
	}
	if (result < 0)
		pms_group_close(group);
	else
		group->mode = user_reads ? PMS_GROUP_USER_READS : PMS_GROUP_SYSTEM_READS;
	return (int)result;
}

bool pms_group_read_by_system(const struct pms_group *group, struct pms_reading *readings)
{
	struct {
		uint64_t count, enabled, running, values[PMS_COUNTERS_MAX];
	} result;
	bool open = group->mode == PMS_GROUP_SYSTEM_READS, valid;

	result.count = 0;
	if (open && still_ours(group, 0))
		pms_sys(SYS_read, group->fds[0], &result, sizeof(result));
	valid = result.count == group->count;
	for (unsigned i = 0; i < group->count; i++) {
		readings[i].value = valid ? result.values[i] : 0;
		readings[i].gap =
			valid ? result.enabled - result.running + group->generation : PMS_UNREAD;
	}
	return valid || !open;
}
