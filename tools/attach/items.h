/* Prepares a list of items for the library in a running process. */
#pragma once

#include "attach/target.h"

/*
 * Checks the items, reads any @FILE, and turns the names of fields into loads, by the debug
 * information of the modules that the process has loaded. Allocated; NULL after printing an error.
 */
char *items_resolve(const struct target *target, const char *items);
