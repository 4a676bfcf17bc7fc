#include "record/rows.h"

#include "record/detour.h"

static pms_ref free_rows;

void pms_rows_out_of_memory(void)
{
	pms_process_lose(
		PMS_LOSS_MEMORY,
		"memory: some calls are counted but not measured: there is no room for their "
		"rows; raise 'ulimit -v', or hook fewer functions");
}

static unsigned hash_of(const struct pms_row_key *key)
{
	return pms_hash(key->key ^ (uint64_t)key->hook << 32 ^ key->hook ^ key->variant);
}

#undef HASH_KEYCMP
#define HASH_KEYCMP(a, b, size) keys_differ(a, b)

PMS_INLINE bool keys_differ(const struct pms_row_key *a, const struct pms_row_key *b)
{
	return a->key != b->key || a->hook != b->hook || a->variant != b->variant;
}

static struct pms_row *find(const struct pms_thread *thread, const struct pms_row_key *key)
{
	struct pms_row_entry *table = pms_load(&thread->rows), *entry;

	HASH_FIND_BYHASHVALUE(hh, table, key, sizeof(*key), hash_of(key), entry);
	return entry ? entry->row : NULL;
}

static struct pms_row *row_at(pms_ref ref)
{
	return pms_arena_at(&pms_arena, ref, pms_row_size(pms_header->columns));
}

static struct pms_row *new_row(struct pms_thread_record *record, const struct pms_row *model)
{
	size_t size = pms_row_size(pms_header->columns);
	struct pms_row *row;
	pms_ref ref;

	pms_lock(&pms_process.arena_lock);
	ref = free_rows ? free_rows : pms_arena_take(&pms_arena, size, PMS_CACHE_LINE);
	row = row_at(ref);
	if (row) {
		free_rows = row->next;
		memset(row, 0, size);
		*row = (struct pms_row){.hook = model->hook,
					.callee = model->callee,
					.flags = model->flags,
					.key = model->key};
		pms_arena_append(&pms_arena, &record->rows, ref);
	}
	pms_unlock(&pms_process.arena_lock);
	return row;
}

static struct pms_row_key key_of(const struct pms_row *row)
{
	return (struct pms_row_key){row->key, row->hook,
				    row->flags & PMS_ROW_UNLOADED ? row->callee : row->flags};
}

static struct pms_row *insert(struct pms_thread *thread, const struct pms_row *model, bool nested)
{
	struct pms_pool *hash_pool = &thread->pool;
	struct pms_row_entry *entry = PMS_POOL_NEW(hash_pool, struct pms_row_entry, 1);

	if (!entry || !(entry->row = new_row(thread->record, model)))
		return NULL;
	entry->key = key_of(model);
	/* An interrupted search survives a new element, but not new buckets. */
	if (thread->rows)
		thread->rows->hh.tbl->noexpand = nested;
	HASH_ADD_BYHASHVALUE(hh, thread->rows, key, sizeof(entry->key), hash_of(&entry->key),
			     entry);
	if (!entry->hh.tbl)
		return NULL;
	thread->keys += model->flags & PMS_ROW_KEYED;
	return entry->row;
}

static struct pms_row *find_or_insert(struct pms_thread *thread, const struct pms_row *model,
				      bool nested)
{
	struct pms_row overflow = {.hook = model->hook, .flags = PMS_ROW_OVERFLOW};
	struct pms_row_key key = key_of(model);
	struct pms_row *row = find(thread, &key);

	if (!row && model->flags & PMS_ROW_KEYED && thread->keys >= PMS_KEYS_MAX) {
		pms_process_lose(
			PMS_LOSS_KEYS,
			"keys: a thread has seen more than 131072, and the rest share the row "
			"(other); key by a value that varies less");
		model = &overflow;
		key = key_of(model);
		row = find(thread, &key);
	}
	return row ? row : insert(thread, model, nested);
}

/* The old array stays mapped, so an interrupted probe may go on reading it. */
static void fill_slot(struct pms_thread *thread, uint32_t slot, struct pms_row *row)
{
	if (slot >= thread->slot_count) {
		uint32_t count = PMS_MAX(2 * slot, 64);
		struct pms_row **slots = PMS_POOL_NEW(&thread->pool, struct pms_row *, count);

		if (!slots)
			return;
		for (uint32_t i = 0; i < thread->slot_count; i++)
			if (thread->slots[i])
				slots[i] = thread->slots[i];
		thread->slots = slots;
		thread->slot_count = count;
	}
	thread->slots[slot] = row;
}

static PMS_NOINLINE struct pms_row *add(struct pms_thread *thread, const struct pms_hook *hook,
					const struct pms_row_key *key, bool nested)
{
	struct pms_row model = {.hook = key->hook, .flags = key->variant, .key = key->key}, *row;
	struct pms_detour detour;

	pms_detour_begin(&detour, &pms_thread_counting, !nested);
	row = find_or_insert(thread, &model, nested);
	if (!row)
		pms_rows_out_of_memory();
	else if (hook->slot != PMS_NO_SLOT)
		fill_slot(thread, hook->slot, row);
	pms_detour_end(&detour);
	return row;
}

struct pms_row *pms_rows_get(struct pms_thread *thread, const struct pms_hook *hook,
			     const struct pms_regs *regs, bool nested)
{
	struct pms_row_key key = {.hook = hook->record_ref};
	struct pms_expr expr = hook->options.keys[0].expr;
	struct pms_row *row;

	if (hook->slot < pms_acquire(&thread->slot_count) && thread->slots[hook->slot])
		return thread->slots[hook->slot];
	if (hook->options.key_count) {
		key.key = pms_expr_value(expr, pms_regs_argument(regs, expr.argument));
		key.variant = PMS_ROW_KEYED;
	}
	row = find(thread, &key);
	if (!row && key.variant && thread->keys >= PMS_KEYS_MAX)
		row = find(thread, &(struct pms_row_key){0, key.hook, PMS_ROW_OVERFLOW});
	return row ? row : add(thread, hook, &key, nested);
}

void pms_rows_clear_open(struct pms_thread *thread)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, &thread->record->rows, row, sizeof(*row))
		row->open = 0;
}

void pms_rows_forget_unloaded(struct pms_thread *thread)
{
	struct pms_row_entry *entry, *next;

	if (!thread->keys)
		return;
	/* The entry stays in its chain, under a key that no search asks for. */
	HASH_ITER(hh, thread->rows, entry, next)
		if (entry->row->flags & PMS_ROW_UNLOADED)
			entry->key = key_of(entry->row);
}

static void add_sums(struct pms_sums *to, const struct pms_sums *from)
{
	to->measured += from->measured;
	to->outer += from->outer;
	to->total += from->total;
	to->self += from->self;
	to->items += from->items;
	to->idle += from->idle;
	to->idle_total += from->idle_total;
}

bool pms_rows_fold(struct pms_thread *totals, struct pms_thread_record *exited)
{
	struct pms_row *row;

	pms_rows_forget_unloaded(totals);
	while ((row = row_at(exited->rows.first))) {
		struct pms_row *total = find_or_insert(totals, row, false);
		pms_ref ref = exited->rows.first;

		if (!total)
			return false;
		total->calls += row->calls;
		for (unsigned i = 0; i < pms_header->columns; i++)
			add_sums(&total->sums[i], &row->sums[i]);
		exited->rows.first = row->next;
		row->next = free_rows;
		free_rows = ref;
	}
	exited->rows.last = 0;
	return true;
}

void pms_rows_forget_free(void)
{
	free_rows = 0;
}
