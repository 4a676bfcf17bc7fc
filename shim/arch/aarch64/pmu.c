/* What Linux's driver for the Arm PMU wants and tells. */
#include <dirent.h>
#include <linux/perf_event.h>
#include <string.h>
#include <ucontext.h>

#include "arch/arch.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define DEVICES "/sys/bus/event_source/devices"
#define EVENT_NUMBER 0xffff
#define CPU_CYCLES 0x11

enum { LONG_COUNTER = 1, USER_ACCESS = 2 }; /* in config1 */

static enum { UNKNOWN, ACCEPTED, REFUSED } long_counters;

static bool counts_cycles(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE ? attr->config == PERF_COUNT_HW_CPU_CYCLES
						: (attr->config & EVENT_NUMBER) == CPU_CYCLES;
}

/*
 * Where other events are refused a 64-bit counter, cycles gets one, but then only the cycle counter
 * will do, and whoever holds that, such as the watchdog, would starve the group.
 */
int pms_arch_open_counter(struct perf_event_attr *attr, int leader,
			  int (*open_event)(const struct perf_event_attr *, int))
{
	int known = pms_load(&long_counters), fd;

	attr->config1 |= USER_ACCESS;
	if (known == REFUSED || (known == UNKNOWN && counts_cycles(attr)))
		return open_event(attr, leader);
	attr->config1 |= LONG_COUNTER;
	fd = open_event(attr, leader);
	if (fd >= 0)
		pms_publish(&long_counters, ACCEPTED);
	if (fd != -EOPNOTSUPP)
		return fd;
	pms_publish(&long_counters, REFUSED);
	attr->config1 &= ~(uint64_t)LONG_COUNTER;
	return open_event(attr, leader);
}

/* With this off, a page still invites reads, and never names a counter. */
bool pms_arch_user_reads_are_off(void)
{
	char value[8];

	return pms_file_read("/proc/sys/kernel/perf_user_access", value, sizeof(value)) > 0 &&
	       value[0] == '0';
}

bool pms_arch_skip_counter(void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	if (!pms_within(machine->pc, (uintptr_t)pms_a64_counter_reads,
			sizeof(pms_a64_counter_reads)))
		return false;
	machine->pc += 4;
	return true;
}

struct inquiry {
	uint64_t number;
	bool has_list, listed;
};

static void for_each_file(const char *directory, void (*visit)(const char *, struct inquiry *),
			  struct inquiry *inquiry)
{
	_Alignas(struct dirent64) char entries[2048];
	int fd = pms_file_open(directory, O_RDONLY | O_DIRECTORY);
	const struct dirent64 *entry;
	char path[256];

	for (long size; (size = pms_sys(SYS_getdents64, fd, entries, sizeof(entries))) > 0;) {
		for (long at = 0; at < size; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			if (pms_format(path, sizeof(path), "%s/%s", directory, entry->d_name))
				visit(path, inquiry);
		}
	}
	pms_file_close(fd);
}

static void visit_event(const char *path, struct inquiry *inquiry)
{
	static const char label[] = "event=0x";
	uint64_t number;
	char text[32];

	if (pms_file_read(path, text, sizeof(text)) > 0 && pms_starts_with(text, label) &&
	    pms_parse_number(text + strlen(label), 16, &number)) {
		inquiry->has_list = true;
		inquiry->listed |= number == inquiry->number;
	}
}

static void visit_device(const char *path, struct inquiry *inquiry)
{
	char events[256];

	if (pms_starts_with(pms_base_name(path), "armv") &&
	    pms_format(events, sizeof(events), "%s/events", path))
		for_each_file(events, visit_event, inquiry);
}

/* Any raw code opens. The core tells which of the common events it has, and sysfs lists those. */
enum pms_event_presence pms_arch_event_presence(uint32_t type, uint64_t config)
{
	struct inquiry inquiry = {.number = config & EVENT_NUMBER};
	bool is_common = (inquiry.number & ~0x403fUL) == 0;

	if (type < PERF_TYPE_RAW)
		return PMS_EVENT_PRESENT;
	for_each_file(DEVICES, visit_device, &inquiry);
	if (inquiry.listed)
		return PMS_EVENT_PRESENT;
	return is_common && inquiry.has_list ? PMS_EVENT_ABSENT : PMS_EVENT_UNCONFIRMED;
}
