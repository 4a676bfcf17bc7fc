#include "probe/lookup.h"

#include "thread/slow_section.h"
#include "unwind/walk.h"

struct lookup {
	const struct pms_scope *scope;
	const struct pms_regs *regs;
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
	if (!row) {
		pms_keys_read_label(&lookup->keys, &lookup->scope->options, lookup->regs);
		row = pms_rows_add(&cold->rows, &lookup->model, cold->counters.setup->layout.words,
				   &lookup->keys, lookup->in_handler);
	}
	if (!row) {
		pms_rows_out_of_memory();
	} else if (slot != PMS_NO_SLOT &&
		   pms_index_reserve_slot(&thread->index, &cold->pool, slot)) {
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
	pms_keys_clear(&lookup->keys);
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
	pms_index_grow_cache(&thread->index, &thread->cold->pool);
	pms_slow_section_end(&section);
}

static void add_unhooked_frames(struct pms_thread *thread, struct pms_keys *keys,
				const struct pms_regs *regs)
{
	const struct pms_call *top = thread->calls.top;
	struct pms_walk_end end = {0};
	struct pms_frames frames;

	if (pms_calls_any_open(&thread->calls))
		end = (struct pms_walk_end){top->frame, top->return_address};
	frames = pms_walk(&thread->cold->walker, &thread->cold->pool, regs, end);
	if (frames.count)
		pms_keys_add_frames(keys, frames.parts, frames.count);
}

/* The open calls use the thread's list in order, so the first that is free follows the last's. */
static PMS_NOINLINE struct pms_entry_values *free_entry_values(struct pms_thread *thread)
{
	struct pms_entry_values **link = &thread->cold->entry_values;
	struct pms_slow_section section;

	PMS_CALLS_EACH(&thread->calls, call) {
		if (call->traits.marks & PMS_MARK_COMPUTES_ITEMS && call->argument) {
			link = &((struct pms_entry_values *)call->argument)->next;
			break;
		}
	}
	if (!*link) {
		pms_slow_section_begin(&section, &pms_thread_counting, false);
		if (!(*link = PMS_POOL_NEW(&thread->cold->pool, struct pms_entry_values, 1)))
			pms_rows_out_of_memory();
		pms_slow_section_end(&section);
	}
	return *link;
}

bool pms_lookup_is_inside_itself(const struct pms_thread *thread, const struct pms_scope *scope)
{
	PMS_CALLS_EACH(&thread->calls, call)
		if (call->row->hook == scope->record_ref)
			return true;
	return false;
}

struct pms_row *pms_lookup_row(struct pms_thread *thread, const struct pms_probe *probe,
			       const struct pms_regs *regs)
{
	const struct pms_scope *scope = probe->scope;
	struct pms_row *row = row_in_slot(thread, scope);
	struct pms_entry_values *kept = NULL;
	struct lookup lookup;

	if (row && probe->kind != PMS_PROBE_KEYED)
		return row;
	if (pms_expr_ends_in_return(&scope->options.items) && !(kept = free_entry_values(thread)))
		return NULL;
	lookup.scope = scope;
	lookup.regs = regs;
	lookup.model = (struct pms_row){0};
	lookup.in_handler = false;
	pms_keys_read(&lookup.keys, &scope->options, regs, kept);
	pms_call_above(&thread->calls, thread->calls.top)->argument = lookup.keys.items;
	if (scope->follows_paths)
		lookup.model.parent = thread->calls.top->row->self;
	if (scope->options.callgraph == PMS_CALLGRAPH_FULL)
		add_unhooked_frames(thread, &lookup.keys, regs);
	if (!row)
		row = find_or_add(thread, &lookup);
	if (row && probe->kind == PMS_PROBE_KEYED && !(row->flags & PMS_ROW_KINDS)) {
		if (pms_index_cache_is_crowded(&thread->index, pms_rows_count(&thread->cold->rows)))
			grow_cache(thread);
		pms_index_cache(&thread->index, row);
	}
	return row;
}

struct pms_row *pms_lookup_row_in_handler(struct pms_thread *thread, const struct pms_probe *probe,
					  const struct pms_regs *regs)
{
	static const struct pms_part cut = {.value = PMS_PART_CUT, .kind = PMS_PART_CUT};
	struct lookup lookup = {.scope = probe->scope, .regs = regs, .in_handler = true};
	struct pms_row *row = row_in_slot(thread, probe->scope);

	if (row)
		return row;
	pms_keys_read(&lookup.keys, &probe->scope->options, regs, NULL);
	/* The probe that was interrupted may be using the walker, or changing the open calls. */
	if (probe->scope->options.callgraph == PMS_CALLGRAPH_FULL)
		pms_keys_add_frames(&lookup.keys, &cut, 1);
	return find_or_add(thread, &lookup);
}
