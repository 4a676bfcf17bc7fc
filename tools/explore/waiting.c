#include "explore/waiting.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "tool.h"

#define POLL_NS_MAX 2000000
#define STACK_BYTES (16 * PMS_KIB)
#define WAITS_MAX 1000

/* The file has "running", or else numbers of which the last two are the registers. A zombie's are
 * zeros. */
static bool find_blocked(const struct live_thread *thread, struct registers *registers)
{
	char path[64], line[256], *last;

	snprintf(path, sizeof(path), "/proc/%lu/task/%lu/syscall", thread->process->pid,
		 thread->tid);
	if (pms_file_read(path, line, sizeof(line)) <= 0 || !(last = strrchr(line, ' ')))
		return false;
	register_set(registers, REGISTER_IP, strtoull(last, NULL, 16));
	*last = '\0';
	last = strrchr(line, ' ');
	register_set(registers, REGISTER_SP, last ? strtoull(last, NULL, 16) : 0);
	return registers->values[REGISTER_SP];
}

/* Names the program's innermost function, and the function of libc that it called. */
static struct wait describe(struct profile *profile, const struct call_stack *stack)
{
	const char *call = "", *caller = "";
	size_t at = 0;

	for (; at < stack->count && stack->functions[at]->module->role == MODULE_SYSTEM; at++)
		call = stack->functions[at]->name;
	while (at < stack->count && stack->functions[at]->kind == FUNCTION_INLINED)
		at++;
	if (at < stack->count)
		caller = stack->functions[at]->name;
	else if (stack->count)
		call = stack->functions[0]->name;
	return (struct wait){.call = profile_text(profile, call),
			     .caller = profile_text(profile, caller)};
}

static void look_at(struct live_thread *thread, struct profile *profile, uint64_t now)
{
	static char bytes[STACK_BYTES];
	static struct call_stack stack;
	struct stack_copy copy = {.bytes = bytes, .time = now};
	struct live_process *process = thread->process;
	uint64_t elapsed = now - thread->polled_ns;
	struct wait wait;

	thread->polled_ns = now;
	if (!find_blocked(thread, &copy.registers))
		return;
	copy.size = space_peek(&process->space, copy.registers.values[REGISTER_SP], bytes,
			       sizeof(bytes));
	unwind_stack(&process->unwinder, &process->space, &copy, &stack);
	if (!stack.count || stack.is_in_pmshim)
		return;
	wait = describe(profile, &stack);
	wait.thread =
		profile_text(profile, HASH_COUNT(profile->sampling.waits) < WAITS_MAX ? thread->name
										      : "(other)");
	TABLE_GET(profile->sampling.waits, wait, caller)->ns += elapsed;
}

void waiting_poll(struct tasks *tasks, struct profile *profile)
{
	uint64_t start = pms_sys_clock_ns(CLOCK_MONOTONIC), now = start;

	for (size_t left = HASH_COUNT(tasks->threads); left && now - start < POLL_NS_MAX; left--) {
		struct live_thread *thread = tasks->threads;

		look_at(thread, profile, now);
		/* To the back of the table. */
		HASH_DEL(tasks->threads, thread);
		HASH_ADD(hh, tasks->threads, tid, sizeof(thread->tid), thread);
		now = pms_sys_clock_ns(CLOCK_MONOTONIC);
	}
}
