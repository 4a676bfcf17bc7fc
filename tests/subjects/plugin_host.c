/*
 * plugin_host PLUGIN...: loads each in turn, dispatches to its `entry` and unloads it. An argument
 * NEW=PLUGIN loads that plugin and renames NEW over it before the first call.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "case.h"

OPAQUE int dispatch(int (*function)(int))
{
	return function(1) + 1;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *path = argv[i], *replacement = strchr(path, '=') ? strsep(&path, "=") : NULL;
		void *plugin = dlopen(path, RTLD_NOW);

		if (!plugin || (replacement && rename(replacement, path) != 0))
			return 1;
		printf("%d\n", dispatch(*(int (**)(int))dlsym(plugin, "entry")));
		dlclose(plugin);
	}
	return 0;
}
