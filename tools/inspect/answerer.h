/* The child of 'pmshim run' that answers the library's questions. See config/question.h. */
#pragma once

#include "inspect/files.h"

/*
 * Returns the directory for the questions, or NULL after a warning. The child and the directory
 * last until the tool exits. `files` are those that are already open, and may be NULL.
 */
const char *answerer_start(const struct pms_selectors *list, struct program_file *files);
