/* What debug information knows of an item that matches no symbol. */
#pragma once

#include "inspect/program_file.h"

/* The cause and the next step, if the item's function exists only as inlined copies; or NULL. */
const char *unmatched_inlined(const struct pms_selector *item, struct program_file *files);
/* The same, if neither the program nor its libraries describe the typedef of a type: item. */
const char *unmatched_type(const struct pms_selector *item, struct program_file *files);
