/* What is explored: a command that the tool starts, or a process that is running. */
#pragma once

#include <signal.h>

#include "explore/sampler.h"
#include "explore/tasks.h"

struct subject {
	char **command; /* or NULL */
	char **environment;
	int pid;    /* of the running process, or of the tool's child that starts the command */
	int status; /* for the tool to exit with */
	sigset_t watched;
};

/* Sets the sampler on it, and starts the command if there is one. Returns false after printing an
 * error. */
bool subject_begin(struct subject *subject, struct sampler *sampler, struct tasks *tasks);
/* Waits for up to that long, and passes signals on to a command. Returns false once the command has
 * ended, or the user has interrupted the look at a running process. */
bool subject_wait(struct subject *subject, uint64_t timeout_ns);
