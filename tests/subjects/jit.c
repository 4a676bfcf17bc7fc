/*
 * jit [NAME [HOLE]]: runs a loop that it wrote, on x86-64. With a name, it prints the path of its
 * map, which ends in a hole of so many bytes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char loop[] = {
	0x55,			/* push rbp */
	0x48, 0x89, 0xe5,	/* mov rbp, rsp */
	0x48, 0x83, 0xec, 0x40, /* sub rsp, 64 */
	0x48, 0xff, 0xcf,	/* again: dec rdi */
	0x75, 0xfb,		/* jnz again */
	0xc9,			/* leave */
	0xc3,			/* ret */
};

int main(int count, char **arguments)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	memcpy(code, loop, sizeof(loop));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (count > 1 && (map = fopen(path, "w"))) {
		fprintf(map, "%lx 100 replaced\n%lx %zx %s\n", (long)code, (long)code, sizeof(loop),
			arguments[1]);
		fclose(map);
		if (count > 2 && truncate(path, strtol(arguments[2], NULL, 10)) < 0)
			return 1;
		puts(path);
	}
	if (mprotect(code, 4096, PROT_READ | PROT_EXEC) < 0)
		return 1;
	((void (*)(long))code)(200000000);
	return munmap(code, 4096);
}
