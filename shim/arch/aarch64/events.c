/* How the events of Arm PMUs are coded. Every core gives the common events the same numbers. */
#include <string.h>

#include "arch/arch.h"

const char *pms_arch_cpu_family(void)
{
	return "arm";
}

const char *pms_arch_main_core_pmu(void)
{
	return NULL;
}

const char *pms_arch_usual_pmu_file(const char *path)
{
	static const char *const files[][2] = {
		{"format/event", "config:0-15"},
		{"format/long", "config1:0"},
		{"format/rdpmc", "config1:1"},
	};

	for (size_t i = 0; i < PMS_COUNT(files); i++)
		if (strcmp(path, files[i][0]) == 0)
			return files[i][1];
	return NULL;
}

uint64_t pms_arch_slots_config(void)
{
	return 0;
}

uint64_t pms_arch_general_slots_config(void)
{
	return 0;
}

int pms_arch_share_byte(uint64_t config)
{
	(void)config;
	return -1;
}

void pms_arch_known_loop(uint64_t iterations)
{
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(iterations) : : "cc");
}

/* Only the firmware's tables tell. */
void pms_arch_hypervisor_name(char *name, size_t size)
{
	memset(name, 0, size);
}
