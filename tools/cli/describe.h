/* Prints a command's table of flags on standard output, in the form that each reader wants. */
#pragma once

#include "cli/command.h"

/* The text of 'pmshim COMMAND --help'. */
void describe_for_help(const struct command *command);
/* A roff paragraph for each flag. */
void describe_for_manual(const struct command *command);
/* A line for each spelling of each flag, with what completes its value: "none" if it takes no
 * value, "files", "list SUBJECT", or "words" and any number of them. */
void describe_for_completion(const struct command *command);
