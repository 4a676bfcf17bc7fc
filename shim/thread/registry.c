#include "thread/registry.h"

#include <sys/prctl.h>
#define NDEBUG /* utlist's assertions would call libc */
#include <utlist.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "stats/fold.h"
#include "thread/totals.h"

/* Exited threads past this many are folded into totals by name, and so are names past this many. */
#define EXITED_KEPT 128
#define NAMES_KEPT 128
#define AWAIT_STEPS 50
#define AWAIT_STEP_US 200

#define APPEND(list, thread) DL_APPEND2(list, thread, cold->registry.prev, cold->registry.next)
#define DELETE(list, thread) DL_DELETE2(list, thread, cold->registry.prev, cold->registry.next)

/* The sums of the exited threads that had one name. */
struct folded {
	struct folded *next;
	struct pms_thread_record *record;
	struct pms_row_table rows;
};

/* Under the arena lock. */
static struct registry {
	uint64_t fork_generation;
	struct pms_thread *running, *exiting;
	struct folded *folded;
	unsigned exited_count, folded_count;
	pms_ref free_records;
	struct pms_pool pool;
} registry;

/* The fork may have caught a list half-changed, so the walk is bounded. */
static void close_inherited(struct pms_thread *thread)
{
	for (unsigned left = 1U << 22; thread && left; thread = thread->cold->registry.next, left--)
		pms_counters_close_descriptors(&thread->cold->counters);
}

/* A forked child lets go of its parent's threads here, the first time. */
static void lock_registry(void)
{
	pms_lock(&pms_process.arena_lock);
	if (registry.fork_generation == pms_process.fork_generation)
		return;
	if (pms_header->event_count > 1) {
		close_inherited(registry.running);
		close_inherited(registry.exiting);
	}
	registry = (struct registry){.fork_generation = pms_process.fork_generation};
	pms_rows_forget_free();
}

static void unlock_registry(void)
{
	pms_unlock(&pms_process.arena_lock);
}

/* Returns 0 without memory. */
static pms_ref add_record(struct pms_thread_record model)
{
	pms_ref ref = registry.free_records;
	struct pms_thread_record *record = pms_arena_at(&pms_arena, ref, sizeof(*record));

	if (!record)
		return pms_arena_add(&pms_arena, &pms_header->threads, &model, sizeof(model));
	registry.free_records = record->next_free;
	model.next = record->next;
	*record = model;
	return ref;
}

bool pms_registry_add(struct pms_thread *thread)
{
	struct pms_thread_record model = {
		.tid = pms_sys_tid(), .state = PMS_THREAD_LIVE, .count = 1};
	struct pms_registry_entry *entry = &thread->cold->registry;

	entry->tid = model.tid;
	pms_sys(SYS_prctl, PR_GET_NAME, model.name);
	lock_registry();
	entry->record_ref = add_record(model);
	entry->record = pms_arena_at(&pms_arena, entry->record_ref, sizeof(model));
	if (entry->record) {
		thread->cold->rows.list = &entry->record->rows;
		APPEND(registry.running, thread);
	}
	unlock_registry();
	return entry->record;
}

void pms_registry_mark_exiting(struct pms_thread *thread)
{
	struct pms_registry_entry *entry = &thread->cold->registry;

	lock_registry();
	if (!entry->exiting) {
		entry->exiting = true;
		entry->record->state = PMS_THREAD_EXITED;
		DELETE(registry.running, thread);
		APPEND(registry.exiting, thread);
	}
	unlock_registry();
}

static struct folded *find_folded(const char *name)
{
	struct folded *folded = registry.folded;

	while (folded && strncmp(folded->record->name, name, sizeof(folded->record->name)) != 0)
		folded = folded->next;
	return folded;
}

static struct folded *folded_for(const char *name)
{
	struct pms_thread_record model = {.state = PMS_THREAD_FOLDED};
	struct folded *folded = find_folded(name);

	if (!folded && registry.folded_count >= NAMES_KEPT)
		folded = find_folded(name = "(other)");
	if (folded)
		return folded;
	pms_format(model.name, sizeof(model.name), "%.*s", (int)sizeof(model.name) - 1, name);
	folded = PMS_POOL_NEW(&registry.pool, struct folded, 1);
	if (!folded ||
	    !(folded->record = pms_arena_at(&pms_arena, add_record(model), sizeof(model))))
		return NULL;
	folded->rows =
		(struct pms_row_table){.list = &folded->record->rows, .pool = &registry.pool};
	LL_PREPEND(registry.folded, folded);
	registry.folded_count++;
	return folded;
}

static void retire(struct pms_thread *thread)
{
	struct pms_thread_record *record = thread->cold->registry.record;
	struct folded *folded;

	record->state = PMS_THREAD_EXITED;
	if (registry.exited_count < EXITED_KEPT) {
		registry.exited_count++;
	} else if (pms_live_begin_moving()) {
		if ((folded = folded_for(record->name)) &&
		    pms_fold_rows(&folded->rows, &record->rows)) {
			folded->record->count++;
			record->state = PMS_THREAD_FREE;
			record->next_free = registry.free_records;
			registry.free_records = thread->cold->registry.record_ref;
		}
		pms_live_end_moving();
	}
	pms_counters_close(&thread->cold->counters);
	pms_thread_unmap(thread);
}

static bool is_gone(const struct pms_thread *thread)
{
	return pms_sys(SYS_tgkill, pms_process.pid, thread->cold->registry.tid, 0) == -ESRCH;
}

void pms_registry_reap(void)
{
	struct pms_thread *thread, *next;

	lock_registry();
	for (thread = registry.exiting; thread; thread = next) {
		next = thread->cold->registry.next;
		if (is_gone(thread)) {
			DELETE(registry.exiting, thread);
			retire(thread);
		}
	}
	/* A thread can go without notice, so two of the others are checked each time too. */
	for (int looks = 0; looks < 2 && (thread = registry.running); looks++) {
		DELETE(registry.running, thread);
		if (is_gone(thread))
			retire(thread);
		else
			APPEND(registry.running, thread);
	}
	unlock_registry();
}

static void review(const struct pms_thread *thread)
{
	struct pms_thread_record *record = thread->cold->registry.record;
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
	lock_registry();
	for (const struct pms_thread *thread = registry.running; thread;
	     thread = thread->cold->registry.next)
		review(thread);
	unlock_registry();
}

/*
 * Publishes the totals of the other threads. One that is on a CPU does so at its next hooked call.
 */
static bool all_are_still(const struct pms_thread *self)
{
	bool still = true;

	lock_registry();
	for (struct pms_thread *thread = registry.running; thread;
	     thread = thread->cold->registry.next)
		if (thread != self)
			still &= !pms_acquire(&thread->guard) && pms_totals_publish(thread, false);
	unlock_registry();
	return still;
}

void pms_registry_await_probes(const struct pms_thread *self)
{
	for (int step = 0; !all_are_still(self) && step < AWAIT_STEPS; step++)
		pms_sys_sleep_us(AWAIT_STEP_US);
}
