#include <dlfcn.h>
#include <stdio.h>

#include "case.h"

OPAQUE void *open_plugin(const char *name)
{
	return dlopen(name, RTLD_NOW);
}

int main(void)
{
	/* No slash in the name: only the RUNPATH of this program leads to the file. */
	void *plugin = open_plugin("libplugin.so");
	if (!plugin) {
		puts(dlerror());
		return 1;
	}
	int (*answer)(void) = dlsym(plugin, "answer");
	printf("%d\n", answer());
	return 0;
}
