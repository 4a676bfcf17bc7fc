/* Shell patterns over bytes. libc's fnmatch follows the program's locale, and may allocate. */
#pragma once

#include "rt/base.h"

/* Understands *, ?, [a-z], [!a-z] and \. A [ that is never closed stands for itself. */
bool pms_glob_match(const char *pattern, const char *text);
bool pms_glob_has_wildcard(const char *pattern);
/* Whether any of a list of patterns, ended by NULL, matches. */
bool pms_glob_match_any(const char *const *patterns, const char *text);
