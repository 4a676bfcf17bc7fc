/*
 * Writes a report when a signal kills the process. For each fatal signal that has its default
 * action, the library installs a handler, while sigaction() still shows the program the default.
 */
#pragma once

#include <signal.h>

#include "arch/arch.h"

/* Context: setup. */
void pms_signals_init(void);
/*
 * Instead of that, where sigaction() is not interposed and would show our handlers: takes only the
 * signals that the library's own reads of counters or memory can raise.
 */
void pms_signals_catch_own_faults(void);

/*
 * The program's own action for a signal on which our handler is installed. Read it before changing
 * the action, because pms_signals_review() overwrites it.
 */
struct pms_kernel_sigaction pms_signals_hidden(int number);
/* Whether a handler that libc reports is one of ours. */
bool pms_signals_is_ours(uintptr_t handler);
/*
 * Call this after the program has set a signal's action. It installs our handler if that is needed.
 */
void pms_signals_review(int number);
/* Installs the handlers that are needed now, and removes those that no longer are. */
void pms_signals_review_all(void);

/*
 * Call this in a new child: it may be the first process of a pid namespace, or its parent may be.
 */
void pms_signals_after_fork(void);
/* The thread has called abort(), so the process ends even if a handler for SIGABRT returns. */
void pms_signals_before_abort(void);
