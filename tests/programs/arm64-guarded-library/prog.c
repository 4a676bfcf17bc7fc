#include <stdio.h>
#include <string.h>

int leaf(int n), signs(int n, int (*callee)(int)), jumps(int n, int (*callee)(int));

/* Patching may split the mapping. */
static void print_flags_of_code(void)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	char line[512];
	int wanted = 0, guarded = 0, open = 0;

	while (maps && fgets(line, sizeof(line), maps)) {
		wanted |= strstr(line, "libguarded") && strstr(line, " r-xp ");
		if (wanted && strstr(line, "VmFlags:")) {
			*(strstr(line, " bt") ? &guarded : &open) = 1;
			wanted = 0;
		}
	}
	printf("code:%s%s\n", guarded ? " bt" : "", open ? " unguarded" : "");
}

int main(void)
{
	int (*volatile callee)(int) = leaf;

	for (int i = 0; i < 10; i++)
		printf("%d %d %d\n", callee(i), signs(i, callee), jumps(i, callee));
	print_flags_of_code();
	return 0;
}
