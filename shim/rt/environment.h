/* Looks variables up in a given environment: libc's is not set when the library starts. */
#pragma once

#include <string.h>

/* The value of the variable whose name is `length` bytes long, or NULL if it is unset or empty. */
static inline const char *pms_environment_get(char **environment, const char *name, size_t length)
{
	for (; environment && *environment; environment++)
		if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
			return (*environment)[length + 1] ? *environment + length + 1 : NULL;
	return NULL;
}

static inline const char *pms_environment_value(char **environment, const char *name)
{
	return pms_environment_get(environment, name, strlen(name));
}
