#include "stats/rows.h"

#include "segment/figures.h"
#include "stats/keys.h"
#include "thread/slow_section.h"
#include "unwind/walk.h"

#define CACHE_PER_KEY 16
#define CACHE_MAX (1U << 20)

/* By their size. */
static pms_ref free_rows[1024];

void pms_rows_out_of_memory(void)
{
	pms_process_lose(
		PMS_LOSS_MEMORY,
		"memory: some calls are counted but not measured: there is no room for their "
		"rows; raise 'ulimit -v', or hook fewer functions");
}

static uint32_t hash_of(const struct pms_row *row)
{
	return pms_rows_hash(row->hook, row->parent, row->key);
}

#undef HASH_KEYCMP
#define HASH_KEYCMP(a, b, size) rows_differ(a, b)

PMS_INLINE bool rows_differ(const struct pms_row *a, const struct pms_row *b)
{
	return !pms_row_is(a, b->hook, b->parent, b->key) || a->setup != b->setup ||
	       a->flags != b->flags;
}

static struct pms_row *find(const struct pms_thread *thread, const struct pms_row *model)
{
	struct pms_row_entry *table = pms_load(&thread->rows), *entry;

	HASH_FIND_BYHASHVALUE(hh, table, model, sizeof(*model), hash_of(model), entry);
	return entry ? entry->row : NULL;
}

static struct pms_row *row_at(pms_ref ref)
{
	return pms_figures_row(&pms_arena, ref);
}

static void size_up(struct pms_row *model, const struct pms_setup *setup, size_t name_size)
{
	model->setup = setup->ref;
	model->word_count = pms_row_words_for(model->flags, setup->layout.words);
	model->lines =
		pms_round_up(pms_row_name(model) + name_size - (char *)model, PMS_CACHE_LINE) /
		PMS_CACHE_LINE;
}

/* It is not yet on any list. */
static struct pms_row *new_row(const struct pms_row *model)
{
	pms_ref *spare = &free_rows[model->lines % PMS_COUNT(free_rows)], ref;
	struct pms_row *row;

	pms_lock(&pms_process.arena_lock);
	ref = *spare ? *spare : pms_arena_take_for_row(&pms_arena, pms_row_size(model));
	row = pms_arena_at(&pms_arena, ref, pms_row_size(model));
	if (row && *spare) {
		*spare = row->next;
		memset(row, 0, pms_row_size(model));
	}
	pms_unlock(&pms_process.arena_lock);
	pms_live_check_room();
	if (row) {
		*row = *model;
		row->next = row->sequence = row->calls = 0;
		row->self = ref;
		row->open &= PMS_ROW_NESTED;
	}
	return row;
}

static bool enter(struct pms_thread *thread, struct pms_row *row, bool nested)
{
	struct pms_pool *hash_pool = &thread->pool;
	struct pms_row_entry *entry = PMS_POOL_NEW(hash_pool, struct pms_row_entry, 1);

	if (!entry)
		return false;
	entry->row = row;
	/* An interrupted search survives a new element, but not new buckets. */
	if (thread->rows)
		thread->rows->hh.tbl->noexpand = nested;
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, thread->rows, row, sizeof(*row), hash_of(row), entry);
	if (entry->hh.tbl)
		pms_arena_append(&pms_arena, &thread->record->rows, row->self);
	thread->keys += row->part_count || row->parent;
	return entry->hh.tbl;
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
	thread->timed_slots = thread->timed ? thread->slot_count : 0;
}

static void grow_cache(struct pms_thread *thread)
{
	size_t size = PMS_MAX(4 * (thread->cache_mask + 1UL), 512);
	struct pms_row **cache;

	if ((thread->keys + 1) * CACHE_PER_KEY > thread->cache_mask && size <= CACHE_MAX &&
	    (cache = PMS_POOL_NEW(&thread->pool, struct pms_row *, size))) {
		thread->cache = cache;
		pms_barrier();
		thread->cache_mask = size - 1;
	}
}

static void fill_cache(struct pms_thread *thread, struct pms_row *row)
{
	uint32_t at = hash_of(row) & thread->cache_mask;

	if (thread->cache_mask > 1 && thread->cache[at] != row) {
		if (thread->cache[at])
			thread->cache[at ^ 1] = thread->cache[at];
		thread->cache[at] = row;
	}
}

void pms_rows_forget_places(struct pms_thread *thread)
{
	static struct pms_row *no_rows[2];

	thread->slot_count = thread->timed_slots = 0;
	thread->cache_mask = 1;
	thread->cache = no_rows;
}

static bool has_same_keys(const struct pms_row *row, const struct pms_keys *label)
{
	for (unsigned i = 0; i < label->part_count; i++)
		if (i >= row->part_count || pms_row_parts(row)[i].value != label->parts[i].value)
			return false;
	return true;
}

static bool repeats_its_path(const struct pms_row *model, const struct pms_keys *label)
{
	const struct pms_row *above = row_at(model->parent);

	for (unsigned left = PMS_DEPTH_MAX; above && left--; above = row_at(above->parent))
		if (above->hook == model->hook && above->flags == model->flags &&
		    has_same_keys(above, label))
			return true;
	return false;
}

static struct pms_row *insert(struct pms_thread *thread, struct pms_row *model,
			      const struct pms_keys *label, bool nested)
{
	struct pms_row *row;
	struct pms_part *parts;

	model->part_count = label->part_count + label->frame_count;
	model->open = repeats_its_path(model, label) ? PMS_ROW_NESTED : 0;
	size_up(model, thread->counters.setup, label->has_name ? strlen(label->name) + 1 : 0);
	row = new_row(model);
	if (!row)
		return NULL;
	parts = pms_row_parts(row);
	memcpy(parts, label->parts, label->part_count * sizeof(*parts));
	if (label->frame_count)
		memcpy(parts + label->part_count, label->frames,
		       label->frame_count * sizeof(*parts));
	if (label->has_name)
		memcpy(pms_row_name(row), label->name, strlen(label->name));
	return enter(thread, row, nested) ? row : NULL;
}

static PMS_NOINLINE struct pms_row *add(struct pms_thread *thread, const struct pms_hook *hook,
					struct pms_row *model, const struct pms_keys *label,
					bool nested)
{
	struct pms_slow_section section;
	struct pms_row *row;

	pms_slow_section_begin(&section, &pms_thread_counting, false);
	/* A signal handler may have got here first. */
	row = find(thread, model);
	if (!row)
		row = insert(thread, model, label, nested);
	if (!row)
		pms_rows_out_of_memory();
	else if (hook->home != PMS_NO_SLOT)
		fill_slot(thread, hook->home, row);
	else if (!nested)
		grow_cache(thread);
	pms_slow_section_end(&section);
	return row;
}

static void overflow(struct pms_row *model, struct pms_keys *label)
{
	pms_process_lose(
		PMS_LOSS_KEYS,
		"keys: a thread has seen more than 131072 keys or paths, and the rest share "
		"the row (other); key by a value that varies less");
	*model = (struct pms_row){.hook = model->hook,
				  .setup = model->setup,
				  .flags = (model->flags & ~PMS_ROW_KINDS) | PMS_ROW_OVERFLOW};
	label->part_count = label->frame_count = label->has_name = 0;
}

struct pms_row *pms_rows_get(struct pms_thread *thread, const struct pms_hook *hook,
			     const struct pms_regs *regs, bool nested)
{
	struct pms_row model = {.hook = hook->record_ref, .setup = thread->counters.setup->ref};
	struct pms_row *row =
		hook->home < pms_acquire(&thread->slot_count) ? thread->slots[hook->home] : NULL;
	struct pms_keys label;

	pms_keys_read(&label, hook, regs);
	if (!nested)
		pms_rows_keep_argument(thread, label.items);
	if (row || thread->calibrating)
		return row || hook->record ? row : thread->cache[0];
	if (hook->follows_paths && !nested)
		model.parent = thread->top->row->self;
	if (pms_settings.callgraph == PMS_CALLGRAPH_FULL && !nested) {
		struct pms_frames frames = pms_walk(&thread->walker, &thread->pool, regs);

		if (frames.count)
			pms_keys_add_frames(&label, frames.parts, frames.count);
	}
	model.key = label.key;
	model.flags = label.kind | (hook->has_items ? PMS_ROW_IDLE : 0) |
		      (pms_settings.detail && thread->timed ? PMS_ROW_DETAIL : 0);
	row = find(thread, &model);
	if (!row && thread->keys >= PMS_KEYS_MAX &&
	    (label.part_count || label.frame_count || model.parent)) {
		overflow(&model, &label);
		row = find(thread, &model);
	}
	if (!row || hook->home != PMS_NO_SLOT || thread->cache_mask == 1)
		row = add(thread, hook, &model, &label, nested);
	if (row && !nested && hook->home == PMS_NO_SLOT && !(row->flags & PMS_ROW_KINDS))
		fill_cache(thread, row);
	return row;
}

struct pms_row *pms_rows_add_totals(struct pms_thread *thread)
{
	struct pms_row model = {.flags = PMS_ROW_THREAD}, *row;

	size_up(&model, thread->counters.setup, 0);
	row = new_row(&model);
	if (row)
		pms_arena_append(&pms_arena, &thread->record->rows, row->self);
	return row;
}

void pms_rows_clear_open(struct pms_thread *thread)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, &thread->record->rows, row, sizeof(*row))
		row->open &= PMS_ROW_NESTED;
}

/* A parent comes before its children, and `sequence` of a row that is done with leads to its total.
 */
static bool find_total(struct pms_thread *totals, struct pms_row *row)
{
	const struct pms_row *parent = row_at(row->parent);
	struct pms_row model = *row, *total;
	const char *parts = (const char *)pms_row_parts(row);

	model.parent = parent ? parent->sequence : 0;
	total = find(totals, &model);
	if (!total && (total = new_row(&model))) {
		memcpy(pms_row_parts(total), parts, (char *)row + pms_row_size(row) - parts);
		if (!enter(totals, total, false))
			return false;
	}
	row->sequence = total ? total->self : 0;
	return total;
}

static void add_to_total(const struct pms_row *row)
{
	struct pms_row *total = row_at(row->sequence);

	if (!total || total->word_count != row->word_count || total->flags != row->flags)
		return;
	/* The baseline too. */
	for (size_t i = 0; i < 2UL * row->word_count; i++)
		pms_row_words(total)[i] += pms_row_words(row)[i];
	for (unsigned i = 0; row->flags & PMS_ROW_DETAIL && i < PMS_SLOW_CALLS; i++)
		pms_extremes_offer(pms_row_extremes(total), &pms_row_extremes(row)->calls[i]);
}

bool pms_rows_fold(struct pms_thread *totals, struct pms_thread_record *exited)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, &exited->rows, row, sizeof(*row))
		if (!row_at(row_ref) || !find_total(totals, row))
			return false;
	while ((row = row_at(exited->rows.first))) {
		pms_ref *spare = &free_rows[row->lines % PMS_COUNT(free_rows)];

		add_to_total(row);
		exited->rows.first = row->next;
		row->next = *spare;
		*spare = row->self;
	}
	exited->rows.last = 0;
	return true;
}

void pms_rows_forget_free(void)
{
	memset(free_rows, 0, sizeof(free_rows));
}
