/* A plugin whose one function is static, and is named by -DNAME. */
#ifndef NAME
#define NAME first
#endif

static __attribute__((noinline)) int NAME(int n)
{
	return n * 1000 + (int)sizeof(__func__);
}

int (*entry)(int) = NAME;
