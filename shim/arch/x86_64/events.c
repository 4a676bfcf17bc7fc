/* How the events of x86 PMUs are coded, and whose codes this CPU takes. */
#include <cpuid.h>

#include "arch/arch.h"
#include "arch/x86_64/models.h"
#include "rt/text.h"

#define SLOTS 0x400
#define SLOTS_ON_GENERAL_COUNTER 0x1a4
#define FIRST_SHARE 0x8000
#define LAST_SHARE 0x8700

static const struct {
	const char *family;
	uint8_t models[7];
} intel_parts[] = {
	{"skx", {0x55}},       {"skl", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
	{"icx", {0x6a, 0x6c}}, {"icl", {0x7d, 0x7e, 0x8c, 0x8d, 0xa7}},
	{"spr", {0x8f, 0xcf}}, {"adl", {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac}},
	{"gnr", {0xad, 0xae}}, {"tremont", {0x86, 0x96, 0x9c}},
};

const char *pms_x86_intel_family(unsigned family, unsigned model)
{
	for (size_t i = 0; i < PMS_COUNT(intel_parts); i++)
		if (family == 6 && model &&
		    memchr(intel_parts[i].models, (int)model, sizeof(intel_parts[i].models)))
			return intel_parts[i].family;
	return "generic";
}

const char *pms_x86_amd_family(unsigned family, unsigned model)
{
	if (family == 0x17 && model >= 0x30 && (model < 0x50 || model >= 0x60))
		return "zen2";
	if (family == 0x19)
		return model < 0x10 || (model >= 0x20 && model < 0x60) ? "zen3" : "zen4";
	/* The other models of this family are Zen 6. */
	if (family == 0x1a &&
	    (model < 0x50 || pms_within(model, 0x60, 0x20) || pms_within(model, 0xd0, 8)))
		return "zen5";
	return "generic";
}

const char *pms_arch_cpu_family(void)
{
	unsigned a, vendor, b, c, d, family, model;

	__cpuid(0, a, vendor, c, d);
	__cpuid(1, a, b, c, d);
	family = (a >> 8 & 0xf) + (a >> 20 & 0xff);
	model = (a >> 4 & 0xf) | (a >> 12 & 0xf0);
	if (vendor == signature_INTEL_ebx)
		return pms_x86_intel_family(family, model);
	return vendor == signature_AMD_ebx ? pms_x86_amd_family(family, model) : "generic";
}

const char *pms_arch_main_core_pmu(void)
{
	return "cpu_core";
}

const char *pms_arch_usual_pmu_file(const char *path)
{
	static const char *const files[][2] = {
		{"format/event", "config:0-7,32-35"},
		{"format/umask", "config:8-15"},
		{"format/edge", "config:18"},
		{"format/pc", "config:19"},
		{"format/any", "config:21"},
		{"format/inv", "config:23"},
		{"format/cmask", "config:24-31"},
		{"format/offcore_rsp", "config1:0-63"},
		{"format/ldlat", "config1:0-15"},
		{"format/frontend", "config1:0-23"},
		{"events/slots", "config=0x400"},
		{"events/topdown-retiring", "config=0x8000"},
		{"events/topdown-bad-spec", "config=0x8100"},
		{"events/topdown-fe-bound", "config=0x8200"},
		{"events/topdown-be-bound", "config=0x8300"},
		{"events/topdown-heavy-ops", "config=0x8400"},
		{"events/topdown-br-mispredict", "config=0x8500"},
		{"events/topdown-fetch-lat", "config=0x8600"},
		{"events/topdown-mem-bound", "config=0x8700"},
	};

	for (size_t i = 0; i < PMS_COUNT(files); i++)
		if (strcmp(path, files[i][0]) == 0)
			return files[i][1];
	return NULL;
}

uint64_t pms_arch_slots_config(void)
{
	return SLOTS;
}

uint64_t pms_arch_general_slots_config(void)
{
	return SLOTS_ON_GENERAL_COUNTER;
}

int pms_arch_share_byte(uint64_t config)
{
	return config >= FIRST_SHARE && config <= LAST_SHARE && !(config & 0xff)
		       ? (int)((config - FIRST_SHARE) >> 8)
		       : -1;
}

void pms_arch_known_loop(uint64_t iterations)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
}

void pms_arch_hypervisor_name(char *name, size_t size)
{
	unsigned a, b, c, d, maker[4] = {0};

	__cpuid(1, a, b, c, d);
	if (c >> 31)
		__cpuid(0x40000000, a, maker[0], maker[1], maker[2]);
	pms_format(name, size, "%s", pms_starts_with((char *)maker, "KVM") ? "KVM" : (char *)maker);
}
