/* Makes hooked calls while the library's own code is guarded by BTI. */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

#ifndef PROT_BTI
#define PROT_BTI 0x10
#endif

OPAQUE int work(int n)
{
	return n * 1000 + 1;
}

static int protect(struct dl_phdr_info *info, size_t size, void *guard)
{
	(void)size;
	for (int i = 0; i < info->dlpi_phnum && strstr(info->dlpi_name, "libpmshim"); i++)
		if (info->dlpi_phdr[i].p_flags & PF_X)
			return mprotect((void *)info->dlpi_addr, info->dlpi_phdr[i].p_memsz,
					PROT_READ | PROT_EXEC | (guard ? PROT_BTI : 0)) == 0;
	return 0;
}

int main(int argc, char **argv)
{
	if (!dl_iterate_phdr(protect, argv))
		return 1;
	for (int i = 0; i < 10; i++)
		work((int)strlen(argv[0]) + argc);
	execl("/no/such/program", "", NULL);
	return !dl_iterate_phdr(protect, NULL);
}
