/*
 * How a command of the tool describes itself. Each file of tools/cmd defines one `struct command`
 * with a table of flags. That table is all that the parser (flags.h), --help, the manual page and
 * bash completion (describe.h) know about the flags.
 */
#pragma once

#include "config/settings.h"

struct choice {
	const char *name;
	const char *summary; /* if not NULL, --help lists the choices, one on each line */
};

/* A table of flags ends with a row that has no name. */
struct flag {
	const char *name;   /* without the dashes */
	const char *value;  /* the placeholder in --help; NULL if the flag takes no value */
	const char *help;   /* may have several lines */
	const char *manual; /* plain sentences for the manual page, if `help` is too short for it */

	/* Where the value goes. At most one is set, and its type decides how the value is
	 * parsed. */
	bool *is_given;
	const char **text;
	size_t *count;	   /* a number above 0 */
	uint64_t *time_ns; /* seconds, or a number with ms, s, m or h */
	int *choice;	   /* the index of the value among the choices */
	/* For any other kind of value. Returns false after printing what is wrong. */
	bool (*parse)(const char *command, const struct flag *flag, const char *value);

	const char *counts;  /* with `count`: what it is a number of, for the error message */
	const char *implies; /* with `setting`: its value, if the flag takes none */

	/* The values that completion offers, and the only ones that `choice` accepts: either a list
	 * that ends with NULL, or a function that returns a NULL name after the last. */
	const char *const *words;
	struct choice (*choice_at)(size_t index);
	/* What else completion offers: "files", or a subject of 'pmshim list'. */
	const char *completes;

	enum pms_setting setting; /* with flag_set_variable() or flag_add_to_variable() */
	char letter;		  /* the short form, or 0 */
	bool may_be_zero;	  /* with `time_ns` */
	bool is_hidden;		  /* accepted, but neither documented nor completed */
};

struct command {
	const char *name;
	const char *summary; /* its line in 'pmshim --help' */
	const char *usage;   /* all that --help prints above the flags */
	const char *example;
	const struct flag *flags; /* NULL if it takes neither flags nor operands */
	/* Called after the flags are parsed. `operands` ends with NULL. Returns the exit status. */
	int (*run)(int count, char **operands);

	/* Its operands are a program's command line. The flags end at the first one, and a bad flag
	 * gives STATUS_RUN_FAILED, because lower statuses are the program's own. */
	bool runs_program;
	bool fails_as_run; /* a bad flag gives STATUS_RUN_FAILED all the same */
	/* The layout of --help. By default the descriptions start 3 columns after the longest
	 * flag. */
	int help_column;
	bool aligns_long_flags;
};
