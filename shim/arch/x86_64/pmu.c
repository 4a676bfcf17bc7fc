/* What Linux's drivers for the x86 PMUs want and tell. */
#include <string.h>
#include <ucontext.h>

#include "arch/arch.h"

/* From the linker: the start of the library, and the end of its code. */
extern PMS_HIDDEN const char __ehdr_start[], _etext[]; /* NOLINT(bugprone-reserved-identifier) */

enum pms_event_presence pms_arch_event_presence(uint32_t type, uint64_t config)
{
	(void)type;
	(void)config;
	return PMS_EVENT_PRESENT;
}

int pms_arch_open_counter(struct perf_event_attr *attr, int leader,
			  int (*open_event)(const struct perf_event_attr *, int))
{
	return open_event(attr, leader);
}

/* Only root can read the setting, but a new page follows it. */
bool pms_arch_user_reads_are_off(void)
{
	return false;
}

bool pms_arch_skip_counter(void *context)
{
	static const char rdpmc[] = {0x0f, 0x33};
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	uintptr_t start = (uintptr_t)__ehdr_start;

	if (!pms_within(regs[REG_RIP], start, (uintptr_t)_etext - start) ||
	    memcmp((const void *)regs[REG_RIP], rdpmc, sizeof(rdpmc)) != 0)
		return false;
	regs[REG_RIP] += sizeof(rdpmc);
	return true;
}
