#include <stdio.h>
#include <string.h>

int main(void)
{
	static char source[256], copy[256], joined[512];
	size_t total = 0;
	for (int n = 1; n <= 200; n++) {
		source[n - 1] = 'a' + n % 26;
		memcpy(copy, source, n + 1);
		total += strlen(copy);
		char *end = mempcpy(joined, copy, n);
		memmove(joined + 1, joined, n);
		total += end - joined;
	}
	printf("%zu %.30s\n", total, joined);
	return 0;
}
