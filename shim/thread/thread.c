#include "thread/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "config/glob.h"
#include "probe/calibrate.h"
#include "probe/multiplex.h"
#include "rt/sys.h"
#include "stats/rows.h"
#include "thread/registry.h"
#include "thread/slow_section.h"
#include "thread/stacks.h"
#include "thread/totals.h"
#include "unwind/walk.h"

#define MAPPING_SIZE (PMS_SPARE_STACK + sizeof(struct pms_thread) + PMS_CALLS_ROOM)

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
	pms_totals_publish(thread, true);
	pms_registry_mark_exiting(thread);
	pms_sys_restore_signals(mask);
}

/* A signal handler that has interrupted a probe may fork, and the child then finishes the probe. */
static void after_fork(void)
{
	uint64_t mask;

	if (!pms_self->guard)
		return;
	mask = pms_sys_block_signals();
	pms_process_adopt();
	pms_sys_restore_signals(mask);
	for (unsigned i = 0; i < pms_self->counters.group_count; i++)
		pms_group_blank_pages(&pms_self->counters.groups[i]);
}

void pms_threads_init(void)
{
	pthread_atfork(NULL, NULL, after_fork);
	pms_process_on_adoption = pms_registry_forget;
	pms_stacks_init();
	pms_calibrate_init();
	/* glibc sets its first 32 keys without allocating. */
	has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0 && exit_key < 32;
}

static void watch_for_exit(void *thread)
{
	pms_self = &pms_thread_muted;
	pthread_setspecific(exit_key, thread);
	pms_self = &pms_thread_counting;
}

struct pms_thread *pms_thread_map(void)
{
	char *mapping = pms_sys_map(MAPPING_SIZE);
	struct pms_thread *thread;

	if (!mapping)
		return NULL;
	pms_sys(SYS_madvise, mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
	thread = (struct pms_thread *)(mapping + PMS_SPARE_STACK);
	thread->mapping = mapping;
	thread->top = thread->bottom = thread->last = (struct pms_call *)(thread + 1);
	thread->fork_generation = pms_process.fork_generation;
	pms_rows_forget_places(thread);
	return thread;
}

void pms_thread_unmap(struct pms_thread *thread)
{
	pms_pool_release(&thread->pool);
	pms_sys_unmap(thread->mapping, MAPPING_SIZE);
}

static struct pms_thread *create(void)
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
	pms_stacks_learn(thread);
	if (has_exit_key)
		pms_arch_call_on_stack(watch_for_exit, thread, thread);
	pms_stacks_offer_spare(thread->mapping);
	thread->sampler =
		(struct pms_sampler){.period = pms_settings.sample, .random = pms_clock_now()};
	return thread;
}

/* A thread's name is looked at again whenever the program sets one. */
static bool is_wanted(void)
{
	const char *wanted = pms_settings.values[PMS_SET_THREADS];
	char name[16] = "";

	if (wanted)
		pms_sys(SYS_prctl, PR_GET_NAME, name);
	return !wanted || pms_glob_match(wanted, name);
}

static void obey_request(void *unused)
{
	const struct pms_request *request;

	(void)unused;
	pms_lock(&pms_process.arena_lock);
	request = pms_live_take_request();
	if (request && pms_setup_choose(&request->list))
		pms_header->bundle = pms_process_add_text(request->bundle);
	pms_unlock(&pms_process.arena_lock);
}

static void catch_up(struct pms_thread *thread)
{
	thread->epoch = pms_process_epoch();
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (pms_load(&pms_header->control.request_serial))
		pms_arch_call_on_stack(obey_request, NULL, thread);
	pms_sys(SYS_prctl, PR_GET_NAME, thread->record->name);
	pms_multiplex_review(thread, pms_load(&pms_header->control.stopped) || !is_wanted());
	pms_clock_store_rate(pms_header);
	pms_walk_forget(thread->walker);
}

struct pms_thread *pms_thread_refresh(void)
{
	struct pms_thread *thread = pms_thread_existing();
	struct pms_slow_section section;

	if (pms_self == &pms_thread_counting || pms_load(&pms_process.stopped)) {
		if (thread && !thread->guard && !thread->whole.is_final)
			pms_totals_conclude(thread);
		return NULL;
	}
	if (pms_process_is_borrowed())
		return thread;

	pms_slow_section_begin(&section, &pms_thread_counting, thread && !thread->guard);
	/* A signal handler may have got here first. */
	thread = section.valid ? section.self : create();
	if (thread) {
		/* A probe that a signal has interrupted is still using the counters. */
		if (!thread->guard)
			catch_up(thread);
		pms_stacks_review_spare();
		section.self = thread;
	}
	pms_slow_section_end(&section);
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
