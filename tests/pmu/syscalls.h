/* The system calls through which a traced program sees the simulated events. */
#pragma once

#include <sys/user.h>

#include "model.h"

/* In the child, before its exec: makes these calls stop in the tracer. */
/* Stands in for /sys/bus/event_source, if it is set. */
extern const char *syscalls_sysfs;

void syscalls_install_filter(void);
/* At such a stop. Sets thread->pending if the result matters. */
void syscalls_enter(struct thread *thread, struct user_regs_struct *regs);
void syscalls_exit(struct thread *thread, struct user_regs_struct *regs);
