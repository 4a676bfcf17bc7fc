#include <cstdio>
#include <cstring>
#include <dlfcn.h>

#include "case.h"

static int (*unw_backtrace)(void **, int);

extern "C" long relayed(long n, long (*callee)(long));
DISPATCHER(relayed);

/* The library's frames have no exported names. */
extern "C" OPAQUE long inner(long n)
{
	void *frames[32];
	int depth = unw_backtrace(frames, 32);
	Dl_info place;

	for (int i = 0; i < depth; i++)
		if (dladdr(static_cast<char *>(frames[i]) - 1, &place) && place.dli_sname)
			std::printf(" %s", place.dli_sname);
	throw n;
}

extern "C" OPAQUE long outer(long n)
{
	try {
		return relayed(n, inner) + 1;
	} catch (long caught) {
		return caught;
	}
}

int main()
{
	void *library = dlopen("libunwind.so.8", RTLD_NOW);

	unw_backtrace = reinterpret_cast<int (*)(void **, int)>(dlsym(library, "unw_backtrace"));
	for (long n = 1; n <= 2; n++)
		std::printf(": %ld\n", outer(n));
	return 0;
}
