/*
 * Leaves a report when a signal kills. Where such a signal has its default action, a handler of
 * ours stands in for it, and the program is shown the default.
 */
#pragma once

#include <signal.h>

#include "arch/arch.h"

/* Context: setup. */
void pms_signals_init(void);

/* The program's own action for a signal, as far as it is hidden behind ours. Take it first. */
struct pms_kernel_sigaction pms_signals_hidden(int number);
/* Whether a handler that libc reports is one of ours. */
bool pms_signals_is_ours(uintptr_t handler);
/* The program has just set this signal's action. */
void pms_signals_review(int number);
