#include "probe/lookup.h"

#include "thread/slow_section.h"
#include "unwind/walk.h"

struct lookup {
	const struct pms_scope *scope;
	struct pms_row model;
	struct pms_keys keys;
	bool in_handler;
};

static struct pms_row *row_in_slot(const struct pms_thread *thread, const struct pms_scope *scope)
{
	return scope->slot < pms_acquire(&thread->index.slot_count)
		       ? thread->index.slots[scope->slot]
		       : NULL;
}

static PMS_NOINLINE struct pms_row *add_row(struct pms_thread *thread, struct lookup *lookup)
{
	struct pms_thread_cold *cold = thread->cold;
	uint32_t slot = lookup->scope->slot;
	struct pms_slow_section section;
	struct pms_row *row;

	pms_slow_section_begin(&section, &pms_thread_counting, false);
	/* A signal handler may have added it meanwhile. */
	row = pms_rows_find(&cold->rows, &lookup->model);
	if (!row)
		row = pms_rows_add(&cold->rows, &lookup->model, cold->counters.setup->layout.words,
				   &lookup->keys, lookup->in_handler);
	if (!row) {
		pms_rows_out_of_memory();
	} else if (slot != PMS_NO_SLOT &&
		   pms_rows_reserve_slot(&thread->index, &cold->pool, slot)) {
		thread->index.slots[slot] = row;
		pms_mode_follow_slots(thread);
	}
	pms_slow_section_end(&section);
	return row;
}

static void use_overflow_row(struct lookup *lookup)
{
	struct pms_row *model = &lookup->model;

	pms_process_lose(
		PMS_LOSS_KEYS,
		"keys: a thread has seen more than 131072 keys or paths, and the rest share the row (other); key by a value that varies less");
	*model = (struct pms_row){.hook = model->hook,
				  .setup = model->setup,
				  .flags = (model->flags & ~PMS_ROW_KINDS) | PMS_ROW_OVERFLOW};
	lookup->keys.part_count = lookup->keys.frame_count = lookup->keys.has_name = 0;
}

/* The keys have been read, and the model has its parent. */
static struct pms_row *find_or_add(struct pms_thread *thread, struct lookup *lookup)
{
	const struct pms_row_table *table = &thread->cold->rows;
	const struct pms_scope *scope = lookup->scope;
	const struct pms_keys *keys = &lookup->keys;
	struct pms_row *model = &lookup->model, *row;

	model->hook = scope->record_ref;
	model->setup = thread->cold->counters.setup->ref;
	model->key = keys->key;
	model->flags = keys->kind | (scope->options.items.source ? PMS_ROW_IDLE : 0);
	if (thread->reader.kind != PMS_READER_NONE)
		model->flags |= thread->shape.flags | (scope->options.detail ? PMS_ROW_DETAIL : 0);
	row = pms_rows_find(table, model);
	if (!row && table->keyed_count >= PMS_KEYS_MAX &&
	    (keys->part_count || keys->frame_count || model->parent)) {
		use_overflow_row(lookup);
		row = pms_rows_find(table, model);
	}
	return row && scope->slot == PMS_NO_SLOT ? row : add_row(thread, lookup);
}

static PMS_NOINLINE void grow_cache(struct pms_thread *thread)
{
	struct pms_slow_section section;

	pms_slow_section_begin(&section, &pms_thread_counting, false);
	pms_rows_grow_cache(&thread->index, &thread->cold->pool);
	pms_slow_section_end(&section);
}

static void add_unhooked_frames(struct pms_thread *thread, struct pms_keys *keys,
				const struct pms_regs *regs)
{
	struct pms_frames frames = pms_walk(&thread->cold->walker, &thread->cold->pool, regs);

	if (frames.count)
		pms_keys_add_frames(keys, frames.parts, frames.count);
}

struct pms_row *pms_lookup_row(struct pms_thread *thread, const struct pms_probe *probe,
			       const struct pms_regs *regs)
{
	const struct pms_scope *scope = probe->scope;
	struct pms_row *row = row_in_slot(thread, scope);
	struct lookup lookup;

	if (row && probe->kind != PMS_PROBE_KEYED)
		return row;
	lookup.scope = scope;
	lookup.model = (struct pms_row){0};
	lookup.in_handler = false;
	pms_keys_read(&lookup.keys, &scope->options, regs);
	pms_call_above(&thread->calls, thread->calls.top)->argument = lookup.keys.items;
	if (scope->follows_paths)
		lookup.model.parent = thread->calls.top->row->self;
	if (scope->options.callgraph == PMS_CALLGRAPH_FULL)
		add_unhooked_frames(thread, &lookup.keys, regs);
	if (!row)
		row = find_or_add(thread, &lookup);
	if (row && probe->kind == PMS_PROBE_KEYED && !(row->flags & PMS_ROW_KINDS)) {
		if (pms_rows_cache_is_crowded(&thread->index, &thread->cold->rows))
			grow_cache(thread);
		pms_rows_cache(&thread->index, row);
	}
	return row;
}

struct pms_row *pms_lookup_row_in_handler(struct pms_thread *thread, const struct pms_probe *probe,
					  const struct pms_regs *regs)
{
	struct lookup lookup = {.scope = probe->scope, .in_handler = true};
	struct pms_row *row = row_in_slot(thread, probe->scope);

	if (row)
		return row;
	pms_keys_read(&lookup.keys, &probe->scope->options, regs);
	return find_or_add(thread, &lookup);
}
