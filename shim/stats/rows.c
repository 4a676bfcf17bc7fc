#include "stats/rows.h"

#include "segment/figures.h"
#include "segment/process.h"
#include "stats/calls.h"

struct pms_row_entry {
	struct pms_row *row; /* which is its own key */
	UT_hash_handle hh;
};

/* Indexed by the number of cache lines in a row or piece. */
static pms_ref free_rows[1024];

void pms_rows_out_of_memory(void)
{
	pms_process_lose(
		PMS_LOSS_MEMORY,
		"memory: some calls are counted but not measured: there is no room for their rows; raise 'ulimit -v', or hook fewer functions");
}

#undef HASH_KEYCMP
#define HASH_KEYCMP(a, b, size) rows_differ(a, b)

PMS_INLINE bool rows_differ(const struct pms_row *a, const struct pms_row *b)
{
	return pms_row_differs(a, b->hook, b->parent, b->key) || a->setup != b->setup ||
	       a->flags != b->flags;
}

struct pms_row *pms_rows_find(const struct pms_row_table *table, const struct pms_row *model)
{
	struct pms_row_entry *entries = pms_load(&table->entries), *entry;

	HASH_FIND_BYHASHVALUE(hh, entries, model, sizeof(*model), pms_row_hash(model), entry);
	return entry ? entry->row : NULL;
}

size_t pms_rows_count(const struct pms_row_table *table)
{
	return HASH_COUNT(table->entries);
}

static void set_size(struct pms_row *model, unsigned lane_words, size_t name_size)
{
	model->word_count = pms_row_words_for(model->flags, lane_words);
	model->lines =
		pms_round_up(pms_row_name(model) + name_size - (char *)model, PMS_CACHE_LINE) /
		PMS_CACHE_LINE;
}

static pms_ref *free_list_for(size_t size)
{
	return &free_rows[size / PMS_CACHE_LINE % PMS_COUNT(free_rows)];
}

pms_ref pms_rows_take(size_t size)
{
	pms_ref *free_list = free_list_for(size), *memory, ref;

	pms_lock(&pms_process.arena_lock);
	ref = *free_list ? *free_list : pms_arena_take_for_row(&pms_arena, size);
	memory = pms_arena_at(&pms_arena, ref, size);
	if (memory && *free_list) {
		*free_list = *memory;
		memset(memory, 0, size);
	}
	pms_unlock(&pms_process.arena_lock);
	pms_process_check_segment();
	return memory ? ref : 0;
}

/* The new row is on no list yet. */
static struct pms_row *allocate(const struct pms_row *model)
{
	pms_ref ref = pms_rows_take(pms_row_size(model));
	struct pms_row *row = pms_arena_at(&pms_arena, ref, pms_row_size(model));

	if (row) {
		*row = *model;
		row->next = row->folded_into = row->sequence = row->calls = row->nesting.open = 0;
		row->self = ref;
	}
	return row;
}

static struct pms_row *insert(struct pms_row_table *table, struct pms_row *row,
			      bool may_be_searched)
{
	struct pms_pool *hash_pool = table->pool;
	struct pms_row_entry *entry = PMS_POOL_NEW(hash_pool, struct pms_row_entry, 1);

	if (!entry)
		return NULL;
	entry->row = row;
	/* An interrupted search survives a new element, but not new buckets. */
	if (table->entries)
		table->entries->hh.tbl->noexpand = may_be_searched;
	HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->entries, row, sizeof(*row), pms_row_hash(row),
				    entry);
	if (!entry->hh.tbl)
		return NULL;
	pms_arena_append(&pms_arena, table->list, row->self);
	table->keyed_count += row->part_count || row->parent;
	return row;
}

static bool has_same_keys(const struct pms_row *row, const struct pms_keys *keys)
{
	for (unsigned i = 0; i < keys->part_count; i++)
		if (i >= row->part_count || pms_row_parts(row)[i].value != keys->parts[i].value)
			return false;
	return true;
}

static bool repeats_its_path(const struct pms_row *model, const struct pms_keys *keys)
{
	const struct pms_row *above = pms_figures_row(&pms_arena, model->parent);

	for (unsigned left = PMS_DEPTH_MAX; above && left--;
	     above = pms_figures_row(&pms_arena, above->parent))
		if (above->hook == model->hook && above->flags == model->flags &&
		    has_same_keys(above, keys))
			return true;
	return false;
}

struct pms_row *pms_rows_add(struct pms_row_table *table, struct pms_row *model,
			     unsigned lane_words, const struct pms_keys *keys, bool may_be_searched)
{
	struct pms_row *row;
	struct pms_part *parts;

	model->part_count = keys->part_count + keys->frame_count;
	model->nesting.repeats_path = repeats_its_path(model, keys);
	set_size(model, lane_words,
		 keys->name.address || keys->label.address
			 ? keys->name.length + keys->label.length + 2
			 : 0);
	row = allocate(model);
	if (!row)
		return NULL;
	parts = pms_row_parts(row);
	memcpy(parts, keys->parts, keys->part_count * sizeof(*parts));
	if (keys->frame_count)
		memcpy(parts + keys->part_count, keys->frames, keys->frame_count * sizeof(*parts));
	pms_key_text_copy(keys->name, pms_row_name(row));
	if (keys->label.address)
		pms_key_text_copy(keys->label, pms_row_name(row) + strlen(pms_row_name(row)) + 1);
	return insert(table, row, may_be_searched);
}

struct pms_row *pms_rows_add_like(struct pms_row_table *table, const struct pms_row *model,
				  const struct pms_row *row)
{
	const char *parts = (const char *)pms_row_parts(row);
	struct pms_row *copy = allocate(model);

	if (!copy)
		return NULL;
	memcpy(pms_row_parts(copy), parts, (const char *)row + pms_row_size(row) - parts);
	return insert(table, copy, false);
}

struct pms_row *pms_rows_add_totals(struct pms_row_table *table, pms_ref setup, unsigned lane_words)
{
	struct pms_row model = {.flags = PMS_ROW_THREAD, .setup = setup}, *row;

	set_size(&model, lane_words, 0);
	row = allocate(&model);
	if (row)
		pms_arena_append(&pms_arena, table->list, row->self);
	return row;
}

void pms_rows_clear_open(const struct pms_row_table *table)
{
	struct pms_row *row;

	PMS_ARENA_EACH(&pms_arena, table->list, row, sizeof(*row)) {
		row->nesting.open = 0;
		if (row->sequence % 2 && !(row->flags & PMS_ROW_THREAD))
			pms_row_end_update(row);
	}
}

void pms_rows_free(struct pms_row *row)
{
	row->next = *free_list_for(pms_row_size(row));
	*free_list_for(pms_row_size(row)) = row->self;
}

void pms_rows_free_piece(pms_ref ref)
{
	union pms_piece *piece = pms_piece_at(&pms_arena, ref);

	if (!piece)
		return;
	piece->next_free = *free_list_for(sizeof(*piece));
	*free_list_for(sizeof(*piece)) = ref;
}

void pms_rows_forget_free(void)
{
	memset(free_rows, 0, sizeof(free_rows));
}
