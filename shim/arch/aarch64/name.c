/* What the CPU is called. */
#include <asm/hwcap.h>
#include <sys/auxv.h>

#include "arch/arch.h"
#include "rt/text.h"

void pms_arch_cpu_name(char *name, size_t size)
{
	static const struct {
		uint8_t maker;
		uint16_t part;
		const char *name;
	} cores[] = {
		{0x41, 0xd03, "Cortex-A53"},  {0x41, 0xd07, "Cortex-A57"},
		{0x41, 0xd08, "Cortex-A72"},  {0x41, 0xd0b, "Cortex-A76"},
		{0x41, 0xd0c, "Neoverse N1"}, {0x41, 0xd40, "Neoverse V1"},
		{0x41, 0xd49, "Neoverse N2"}, {0x41, 0xd4f, "Neoverse V2"},
		{0x41, 0xd84, "Neoverse V3"}, {0x41, 0xd8e, "Neoverse N3"},
		{0x43, 0x0af, "ThunderX2"},   {0x46, 0x001, "A64FX"},
		{0xc0, 0xac3, "AmpereOne"},
	};
	uint64_t id = 0;
	unsigned maker, part;

	/* The kernel answers this read. */
	if (getauxval(AT_HWCAP) & HWCAP_CPUID)
		__asm__("mrs %0, midr_el1" : "=r"(id));
	maker = id >> 24 & 0xff;
	part = id >> 4 & 0xfff;
	pms_format(name, size, "arm64 implementer 0x%02x, part 0x%03x", maker, part);
	for (size_t i = 0; i < PMS_COUNT(cores); i++)
		if (cores[i].maker == maker && cores[i].part == part)
			pms_format(name, size, "%s", cores[i].name);
}
