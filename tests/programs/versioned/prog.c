#include <stdio.h>

int pick(int a, int b), old_pick(int a, int b);
__asm__(".symver old_pick, pick@OLD");

int main(void)
{
	for (int i = 0; i < 10; i++)
		printf("%d %d\n", old_pick(i, 100), pick(i, 100));
	return 0;
}
