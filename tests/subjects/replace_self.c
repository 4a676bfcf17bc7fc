/* A library that renames ./new.so over ./libplugin.so as it starts, which is before pmshim does. */
#include <stdio.h>

__attribute__((constructor)) static void load(void)
{
	rename("new.so", "libplugin.so");
}
