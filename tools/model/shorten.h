/* Shortens long C++ and Rust names for people to read, and keeps them distinct. */
#pragma once

#include "rt/base.h"

struct short_name {
	const char *full;
	size_t length; /* of the function's name. What follows, such as a key, is kept as it is */
	const void *group; /* names of different groups are told apart in some other way */
	char **shortened;  /* gets the result, which is allocated */
	unsigned level;
};

/* Whether shorten_names() could change it. */
bool name_is_long(struct short_name name);
void shorten_names(struct short_name *names, size_t count);
