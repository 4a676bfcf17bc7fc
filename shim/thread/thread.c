#include "thread/thread.h"

#include <sys/prctl.h>

#include "rt/libc.h"
#include "rt/stack.h"
#include "rt/sys.h"
#include "thread/lent_stack.h"
#include "thread/registry.h"
#include "thread/totals.h"

/* glibc sets the value of this many keys without allocating. */
#define KEYS_WITHOUT_MALLOC 32
#define WORK_STACK_SIZE (64 * PMS_KIB)

static struct pms_stack work_stack;
static pthread_key_t exit_key;
static bool has_exit_key;

/* Hooked calls may follow, from other destructors and from libc, so the state stays for now. */
static void at_thread_exit(void *unused)
{
	struct pms_thread *thread = pms_thread_existing();
	uint64_t mask;

	(void)unused;
	if (!thread)
		return;
	mask = pms_sys_block_signals();
	pms_sys(SYS_prctl, PR_GET_NAME, thread->cold->registry.record->name);
	pms_totals_publish(thread, true);
	pms_registry_mark_exiting(thread);
	pms_sys_restore_signals(mask);
}

/*
 * A signal handler that has interrupted a probe may fork. The child then finishes the probe, which
 * must neither write to the parent's rows nor fault on perf pages that fork did not copy.
 */
static void after_fork(void)
{
	struct pms_counters *counters;
	uint64_t mask;

	if (!pms_self->guard)
		return;
	mask = pms_sys_block_signals();
	pms_process_adopt();
	pms_sys_restore_signals(mask);
	counters = &pms_self->cold->counters;
	for (unsigned i = 0; i < counters->group_count; i++)
		pms_group_blank_pages(&counters->groups[i]);
}

bool pms_threads_init(void)
{
	if (!pms_stack_map(&work_stack, WORK_STACK_SIZE))
		return false;
	pthread_atfork(NULL, NULL, after_fork);
	pms_stacks_init();
	has_exit_key = pthread_key_create && pthread_key_create(&exit_key, at_thread_exit) == 0 &&
		       exit_key < KEYS_WITHOUT_MALLOC;
	return true;
}

void pms_thread_call_on_work_stack(void (*work)(void *), void *data)
{
	pms_lock(&pms_process.arena_lock);
	pms_arch_call_on_stack(work, data, work_stack.top);
	pms_unlock(&pms_process.arena_lock);
}

static void watch_for_exit(void *thread)
{
	pms_self = &pms_thread_muted;
	pthread_setspecific(exit_key, thread);
	pms_self = &pms_thread_counting;
}

struct pms_thread *pms_thread_create(void)
{
	struct pms_thread *thread;

	if (!pms_process_adopt())
		return NULL;
	pms_registry_reap();
	thread = pms_thread_map();
	if (thread && !pms_registry_add(thread)) {
		pms_thread_unmap(thread);
		thread = NULL;
	}
	if (!thread) {
		pms_rows_out_of_memory();
		return NULL;
	}
	pms_stacks_learn(&thread->cold->stacks);
	if (has_exit_key)
		pms_thread_call_on_work_stack(watch_for_exit, thread);
	pms_lent_stack_offer();
	return thread;
}

void pms_thread_abandon(void)
{
	struct pms_thread *thread = pms_thread_existing();

	pms_self = &pms_thread_counting;
	pms_barrier();
	if (thread)
		pms_rows_clear_open(&thread->cold->rows);
}
