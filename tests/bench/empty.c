/* Calls each of its functions once: ten, or with -DLARGE, 10,000. */
#include "many.h"

#ifdef LARGE
MANY(hooked);

int main(void)
{
	for (int i = 0; i < MANY_COUNT; i++)
		hooked[i](0);
	return 0;
}
#else
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DEFINE(n)                                                                                  \
	__attribute__((noinline, weak)) int hooked_##n(void)                                       \
	{                                                                                          \
		return 1000;                                                                       \
	}
#define CALL(n) -hooked_##n()

EACH(DEFINE)

int main(void)
{
	return 10000 EACH(CALL);
}
#endif
