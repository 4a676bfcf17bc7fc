/* The ways in which a program's image ends, each of which leaves a report. Context: signal. */
#pragma once

#include "modules/hook.h"

enum pms_finality {
	PMS_ENDING_MAYBE, /* the process may go on, and then reports again */
	PMS_ENDING_FINAL,
	PMS_ENDING_FATAL, /* final, and other threads must not exit before the signal kills */
};

/* For pms_loader_start(). */
extern PMS_HIDDEN const struct pms_ending_actions pms_ending_actions;

/* Context: setup. The second follows the hooking of the first modules. */
void pms_ending_init(void);
void pms_ending_avoid_hooks(void);

/* `how` goes into the report. */
void pms_ending_report(const char *how, enum pms_finality finality);
/* Before an exec, or an exit that will not run libc's handlers. */
void pms_ending_before_exec(void);
void pms_ending_before_exit(void);

/* Around a call that may cost the process the right to write its report. `owner` may be -1. */
void pms_ending_before_losing_rights(int owner);
void pms_ending_after_losing_rights(void);
