/* PMSHIM_OUTPUT: a path with placeholders. */
#pragma once

#include "config/parse.h"
#include "rt/environment.h"
#include "rt/text.h"

#define PMS_DEFAULT_OUTPUT "pmshim.%e.%p.json"

struct pms_template_values {
	const char *pid, *program, *host;
};

/*
 * Returns an absolute template in which only %p, %e, %h and %% remain, or NULL after a complaint.
 * %r and %q{VAR} are filled in now, because a program may overwrite its environment. If
 * `environment` is NULL they become %p instead, which suits a caller that expands every placeholder
 * to a wildcard.
 */
const char *pms_template_parse(const char *text, char **environment, struct pms_parser *parser);

/* Appends the path for a parsed template. `as_glob` escapes its literal text for glob(3). */
void pms_template_expand(struct pms_text *path, const char *form,
			 const struct pms_template_values *values, bool as_glob);

/* Whether a parsed template's first `length` bytes have a placeholder that is in `letters`. */
bool pms_template_has(const char *form, size_t length, const char *letters);

/* The MPI or Slurm rank, which %r stands for, or NULL. */
const char *pms_environment_rank(char **environment);
