/* Does for the library what needs debug information or the network, on behalf of 'pmshim run'. */
#pragma once

#include "config/selectors.h"

/* Call this before the command starts. False after printing an error. */
bool resolver_start(const struct pms_selectors *list, const char *command);
