/* Parses a command line by the command's table of flags, and defines the rows that commands share.
 * Whatever fails here has printed one line that says why. */
#pragma once

#include "cli/command.h"

enum flags_result { FLAGS_PARSED, FLAGS_WANT_HELP, FLAGS_BAD };

/* arguments[0] is the command's name. On success, the operands start at arguments[*first]. */
enum flags_result flags_parse(const struct command *command, int count, char **arguments,
			      int *first);

/* Has a NULL name if the flag has no more than `index` choices. */
struct choice flag_choice(const struct flag *flag, size_t index);
/* "a, b or c". Allocated. */
char *flag_list_choices(const struct flag *flag);

/* Parsers that set the flag's PMSHIM_ variable. The second is for a list: its first use replaces
 * the variable, and later ones append to it. */
bool flag_set_variable(const char *command, const struct flag *flag, const char *value);
bool flag_add_to_variable(const char *command, const struct flag *flag, const char *value);

/* Checks for commands that need at least one report, or -o. */
bool has_paths(const char *command, int count);
bool has_output(const char *command, const char *output);

enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_MARKDOWN, FORMAT_JSON };
extern const char *const format_names[];

/* The fields of shared rows, as in {FLAG_RAW(&raw)}. Each takes the address of its value. */
#define FLAG_FORMAT(to)                                                                            \
	.name = "format", .value = "FORMAT", .choice = (to), .words = format_names,                \
	.help = "table (the default), csv, markdown or json"
#define FLAG_FILTER(to)                                                                            \
	.name = "filter", .value = "GLOB", .text = (to),                                           \
	.help = "only the names that match it, or contain it"
#define FLAG_RAW(to) .name = "raw", .is_given = (to), .help = "leave the probes' own cost in"
/* These two leave `help` to the command. */
#define FLAG_LIMIT(to) .name = "limit", .value = "N", .count = (to), .counts = "rows"
#define FLAG_OUTPUT(to)                                                                            \
	.name = "output", .letter = 'o', .value = "OUT", .text = (to), .completes = "files"
