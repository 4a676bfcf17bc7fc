#include "record/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "record/detour.h"
#include "record/meter.h"
#include "record/roster.h"
#include "record/rows.h"
#include "record/stacks.h"
#include "rt/sys.h"

static struct pms_thread unborn = {.epoch = PMS_NO_EPOCH};
struct pms_thread pms_thread_counting = {.epoch = PMS_NO_EPOCH};
struct pms_thread pms_thread_muted = {.epoch = PMS_NO_EPOCH};
PMS_TLS struct pms_thread *pms_self = &unborn;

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
	pms_sys(SYS_prctl, PR_GET_NAME, thread->record->name);
	pms_roster_mark_exiting(thread);
	pms_sys_restore_signals(mask);
}

/* A signal handler that has interrupted a probe may fork, and the child then finishes the probe. */
static void after_fork(void)
{
	if (pms_self->guard)
		pms_group_blank_pages(&pms_self->counters.groups[PMS_HARDWARE]);
}

void pms_threads_init(void)
{
	pthread_atfork(NULL, NULL, after_fork);
	pms_stacks_init();
	/* glibc sets its first 32 keys without allocating. */
	has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0 && exit_key < 32;
}

static void watch_for_exit(void *thread)
{
	pms_self = &pms_thread_muted;
	pthread_setspecific(exit_key, thread);
	pms_self = &pms_thread_counting;
}

static struct pms_thread *map_state(void)
{
	unsigned columns = pms_header->columns;
	size_t call_size = sizeof(struct pms_call) + columns * sizeof(struct pms_mark);
	size_t size = PMS_SPARE_STACK + sizeof(struct pms_thread) +
		      (columns ? PMS_DEPTH_MAX + 1 : 1) * call_size;
	char *mapping = pms_sys_map(size);
	struct pms_thread *thread;

	if (!mapping)
		return NULL;
	pms_sys(SYS_madvise, mapping, size, MADV_NOHUGEPAGE);
	thread = (struct pms_thread *)(mapping + PMS_SPARE_STACK);
	thread->mapping = mapping;
	thread->mapping_size = size;
	thread->columns = columns;
	thread->call_size = call_size;
	thread->top = thread->bottom = (struct pms_call *)(thread + 1);
	thread->last = (struct pms_call *)(mapping + size - call_size);
	thread->lineage = pms_process.lineage;
	return thread;
}

static struct pms_thread *create(void)
{
	struct pms_thread *thread;

	pms_threads_adopt();
	pms_roster_reap();
	thread = map_state();
	if (thread && !pms_roster_add(thread)) {
		pms_sys_unmap(thread->mapping, thread->mapping_size);
		thread = NULL;
	}
	if (!thread) {
		pms_rows_out_of_memory();
		return NULL;
	}
	pms_stacks_learn(thread);
	if (has_exit_key)
		pms_arch_call_on_stack(watch_for_exit, thread, thread);
	pms_stacks_offer_spare(thread->mapping);
	pms_meter_open(thread);
	return thread;
}

void pms_threads_adopt(void)
{
	pms_lock(&pms_process.arena_lock);
	if (!pms_process.lineage) {
		pms_roster_forget();
		pms_process_adopt();
	}
	pms_unlock(&pms_process.arena_lock);
}

struct pms_thread *pms_thread_refresh(void)
{
	struct pms_thread *thread = pms_thread_existing();
	struct pms_detour detour;

	if (pms_self == &pms_thread_counting || pms_load(&pms_process.stopped))
		return NULL;
	if (pms_process_is_borrowed())
		return thread;

	pms_detour_begin(&detour, &pms_thread_counting, thread && !thread->guard);
	/* A signal handler may have got here first. */
	thread = detour.valid ? detour.self : create();
	if (thread) {
		uint64_t epoch = pms_acquire(&pms_process.epoch);

		/* A probe that a signal has interrupted is still using the counters. */
		if (!thread->guard) {
			thread->epoch = epoch;
			pms_meter_review(thread);
		}
		pms_rows_forget_unloaded(thread);
		pms_stacks_review_spare();
		detour.self = thread;
	}
	pms_detour_end(&detour);
	return thread;
}

void pms_thread_abandon(void)
{
	struct pms_thread *thread = pms_thread_existing();

	pms_self = &pms_thread_counting;
	pms_barrier();
	if (thread)
		pms_rows_clear_open(thread);
}
