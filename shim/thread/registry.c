#include "thread/registry.h"

#include <sys/prctl.h>
#define NDEBUG /* utlist's assertions would call libc */
#include <utlist.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "stats/rows.h"
#include "thread/totals.h"

/* Exited threads past this many are folded into totals by name, and so are names past this many. */
#define EXITED_KEPT 128
#define NAMES_KEPT 128
#define AWAIT_STEPS 50
#define AWAIT_STEP_US 200

/* Under the arena lock. */
static struct registry {
	struct pms_thread *running, *exiting;
	struct pms_thread *totals; /* these have rows and a record, and nothing else */
	unsigned exited, names;
	pms_ref free_records;
	struct pms_pool pool;
} registry;

static bool attach_record(struct pms_thread *thread, struct pms_thread_record model)
{
	pms_ref ref = registry.free_records;
	struct pms_thread_record *record = pms_arena_at(&pms_arena, ref, sizeof(*record));

	if (record) {
		registry.free_records = record->next_free;
		model.next = record->next;
		*record = model;
	} else {
		ref = pms_arena_add(&pms_arena, &pms_header->threads, &model, sizeof(model));
	}
	thread->record_ref = ref;
	thread->record = pms_arena_at(&pms_arena, ref, sizeof(model));
	return thread->record;
}

bool pms_registry_add(struct pms_thread *thread)
{
	struct pms_thread_record model = {
		.tid = pms_sys_tid(), .state = PMS_THREAD_LIVE, .count = 1};
	bool added;

	thread->tid = model.tid;
	pms_sys(SYS_prctl, PR_GET_NAME, model.name);
	pms_lock(&pms_process.arena_lock);
	added = attach_record(thread, model);
	if (added)
		DL_APPEND(registry.running, thread);
	pms_unlock(&pms_process.arena_lock);
	return added;
}

void pms_registry_mark_exiting(struct pms_thread *thread)
{
	pms_lock(&pms_process.arena_lock);
	if (!thread->exiting) {
		thread->exiting = true;
		thread->record->state = PMS_THREAD_EXITED;
		DL_DELETE(registry.running, thread);
		DL_APPEND(registry.exiting, thread);
	}
	pms_unlock(&pms_process.arena_lock);
}

static struct pms_thread *totals_named(const char *name)
{
	struct pms_thread *totals = registry.totals;

	while (totals && strncmp(totals->record->name, name, sizeof(totals->record->name)) != 0)
		totals = totals->next;
	return totals;
}

static struct pms_thread *totals_for(const char *name)
{
	struct pms_thread_record model = {.state = PMS_THREAD_FOLDED};
	struct pms_thread *totals = totals_named(name);

	if (!totals && registry.names >= NAMES_KEPT)
		totals = totals_named(name = "(other)");
	if (totals)
		return totals;
	pms_format(model.name, sizeof(model.name), "%.*s", (int)sizeof(model.name) - 1, name);
	totals = PMS_POOL_NEW(&registry.pool, struct pms_thread, 1);
	if (!totals || !attach_record(totals, model))
		return NULL;
	LL_PREPEND(registry.totals, totals);
	registry.names++;
	return totals;
}

static void retire(struct pms_thread *thread)
{
	struct pms_thread_record *record = thread->record;
	struct pms_thread *totals;

	record->state = PMS_THREAD_EXITED;
	if (registry.exited < EXITED_KEPT) {
		registry.exited++;
	} else if (pms_live_begin_moving()) {
		if ((totals = totals_for(record->name)) && pms_rows_fold(totals, record)) {
			totals->record->count++;
			record->state = PMS_THREAD_FREE;
			record->next_free = registry.free_records;
			registry.free_records = thread->record_ref;
		}
		pms_live_end_moving();
	}
	pms_counters_close(&thread->counters);
	pms_thread_unmap(thread);
}

static bool is_gone(const struct pms_thread *thread)
{
	return pms_sys(SYS_tgkill, pms_process.pid, thread->tid, 0) == -ESRCH;
}

void pms_registry_reap(void)
{
	struct pms_thread *thread, *next;

	pms_lock(&pms_process.arena_lock);
	for (thread = registry.exiting; thread; thread = next) {
		next = thread->next;
		if (is_gone(thread)) {
			DL_DELETE(registry.exiting, thread);
			retire(thread);
		}
	}
	/* A thread can go without notice, so the others are looked at too, in turn. */
	for (int looks = 0; looks < 2 && (thread = registry.running); looks++) {
		DL_DELETE(registry.running, thread);
		if (is_gone(thread))
			retire(thread);
		else
			DL_APPEND(registry.running, thread);
	}
	pms_unlock(&pms_process.arena_lock);
}

/* The fork may have caught a list half-changed, so this trusts it only so far. */
static void close_inherited(struct pms_thread *thread)
{
	for (unsigned budget = 1U << 22; thread && budget; thread = thread->next, budget--)
		pms_counters_close_descriptors(&thread->counters);
}

void pms_registry_forget(void)
{
	if (pms_header->event_count > 1) {
		close_inherited(registry.running);
		close_inherited(registry.exiting);
	}
	registry = (struct registry){0};
	pms_rows_forget_free();
}

static void review(const struct pms_thread *thread)
{
	struct pms_thread_record *record = thread->record;
	char path[48], name[sizeof(record->name) + 1];
	long length;

	pms_format(path, sizeof(path), "/proc/self/task/%d/comm", record->tid);
	length = pms_file_read(path, name, sizeof(name));
	if (length > 0)
		pms_format(record->name, sizeof(record->name), "%.*s", (int)length - 1, name);
	else if (is_gone(thread))
		record->state = PMS_THREAD_EXITED;
}

void pms_registry_review(void)
{
	pms_lock(&pms_process.arena_lock);
	for (const struct pms_thread *thread = registry.running; thread; thread = thread->next)
		review(thread);
	pms_unlock(&pms_process.arena_lock);
}

/* A thread that is on a CPU tells its totals itself, at its next hooked call. */
static bool all_are_still(const struct pms_thread *self)
{
	bool still = true;

	pms_lock(&pms_process.arena_lock);
	for (struct pms_thread *thread = registry.running; thread; thread = thread->next)
		if (thread != self)
			still &= !pms_acquire(&thread->guard) && pms_totals_publish(thread, false);
	pms_unlock(&pms_process.arena_lock);
	return still;
}

void pms_registry_await_probes(const struct pms_thread *self)
{
	for (int step = 0; !all_are_still(self) && step < AWAIT_STEPS; step++)
		pms_sys_sleep_us(AWAIT_STEP_US);
}
