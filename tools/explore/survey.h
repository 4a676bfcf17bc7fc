/*
 * Hooks cannot tell whether a function's self time was spent in its own code, or in a library that
 * was not hooked. So when 'pmshim run' is given no functions, it takes a few samples, without
 * stacks, to see whether its table would mislead. It fails in silence.
 */
#pragma once

#include "model/profile.h"

struct survey;

/* Samples the command, which this thread is about to start. NULL if it cannot. */
struct survey *survey_begin(char **command);
/* These accept NULL. */
void survey_stop(struct survey *survey);
/* If most samples were in code that the profile has no hooks for, says so. */
void survey_advise(struct survey *survey, const struct profile *profile);
void survey_free(struct survey *survey);
