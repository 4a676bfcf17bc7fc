/*
 * Faults in the instructions that a patch has moved to a stub. The program's handler is shown the
 * address that the instruction has in its function, so it can unwind from there, throw, recognize
 * the instruction or skip it.
 *
 * Context: signal.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Whether an instruction can raise this signal before it has completed. */
static inline bool pms_faults_include(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

bool pms_faults_is_in_stub(int number, const siginfo_t *info, void *context);
/* Runs a handler of the program's, for any signal. */
void pms_faults_run_handler(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *info,
			    void *context);
