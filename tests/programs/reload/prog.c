#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
	for (int i = 0; i < 200; i++) {
		void *plugin = dlopen(i % 2 ? "liba.so" : "libb.so", RTLD_LAZY);
		int (*scale)(int) = plugin ? dlsym(plugin, "scale") : NULL;

		if (!scale)
			return 1;
		printf("%d %d\n", scale(i), dlopen("libmissing.so", RTLD_NOW) == NULL);
		dlclose(plugin);
	}
	return 0;
}
