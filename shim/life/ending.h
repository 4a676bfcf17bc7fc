/*
 * life/ starts the library (start.c), wraps some functions of libc (interpose.h), catches fatal
 * signals (signals.h), prepares for sandboxes (sandbox.h), answers the tool's calls (serve.c) and
 * writes the report file (output.h).
 *
 * This header covers the endings: an exit, an exec or a fatal signal. Each writes a report.
 * Context: signal.
 */
#pragma once

#include "modules/hook.h"

enum pms_finality {
	PMS_ENDING_MAYBE, /* the process may continue, and write a later report */
	PMS_ENDING_SOON,  /* the process is sure to end, but may write a later report first */
	PMS_ENDING_FINAL,
	PMS_ENDING_FATAL, /* final, and no thread may exit before the signal kills the process */
};

/* What the hooks on exit and exec functions call. It is passed to pms_loader_start(). */
extern PMS_HIDDEN const struct pms_ending_actions pms_ending_actions;

/* Context: setup. Maps the stack that reports are written on. False without memory. */
bool pms_ending_map_stack(void);

/*
 * Context: setup. pms_ending_init() registers the exit handlers. Call pms_ending_avoid_hooks() once
 * the first modules are hooked, so that the handlers' own calls to libc are not counted.
 */
void pms_ending_init(void);
void pms_ending_avoid_hooks(void);

/* Writes a report. `how` names the ending in it, as in "exit" or "signal 15". */
void pms_ending_report(const char *how, enum pms_finality finality);
/* Call these before an exec, and before an exit that will not run libc's exit handlers. */
void pms_ending_before_exec(void);
void pms_ending_before_exit(void);

/*
 * Call these before and after a call such as setuid() or chroot(), after which the process may be
 * unable to create its report. `owner` is the new user id, or -1.
 */
void pms_ending_before_losing_rights(int owner);
void pms_ending_after_losing_rights(void);
