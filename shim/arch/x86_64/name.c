/* What the CPU is called. */
#include <cpuid.h>

#include "arch/arch.h"
#include "rt/text.h"

void pms_arch_cpu_name(char *name, size_t size)
{
	unsigned brand[13] = {0};

	for (size_t i = 0; i < 12; i += 4)
		__cpuid(0x80000002 + i / 4, brand[i], brand[i + 1], brand[i + 2], brand[i + 3]);
	pms_format(name, size, "%s", pms_trim((char *)brand));
}
