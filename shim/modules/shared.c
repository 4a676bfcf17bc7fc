#include "modules/shared.h"

#include "modules/module.h"
#include "segment/process.h"

static struct pms_shared_rows *all;

static uint8_t shown_kind(uint8_t kind)
{
	return kind == PMS_KEY_UNSIGNED ? PMS_KEY_SIGNED : kind;
}

/* Rows can be shared only if they have the same layout and the same kinds of key. */
static bool can_share(const struct pms_options *a, const struct pms_options *b)
{
	for (unsigned i = 0; i < PMS_KEY_PARTS; i++)
		if (shown_kind(a->key_kinds[i]) != shown_kind(b->key_kinds[i]))
			return false;
	return strcmp(a->as, b->as) == 0 && !a->items.source == !b->items.source &&
	       a->detail == b->detail && a->callgraph == b->callgraph &&
	       a->slower_than == b->slower_than;
}

static struct pms_shared_rows *add_rows(const struct pms_scope *scope)
{
	struct pms_shared_rows *rows = PMS_POOL_NEW(&pms_module_pool, struct pms_shared_rows, 1);
	struct pms_hook_record record = {.module_id = scope->record->module_id,
					 .slower_than = scope->record->slower_than,
					 .has_items = scope->record->has_items};

	record.symbol = record.name = pms_arena_add_text(&pms_arena, scope->options.as);
	record.reason = pms_arena_add_text(&pms_arena, "it stands for the functions with this as=");
	if (!rows || !(rows->record_ref = pms_module_hook_add_record(&record)))
		return NULL;
	rows->record = pms_arena_at(&pms_arena, rows->record_ref, sizeof(record));
	rows->options = &scope->options;
	rows->next = all;
	return all = rows;
}

struct pms_shared_rows *pms_shared_rows_join(struct pms_module_hook *hook)
{
	struct pms_shared_rows *rows = all;

	while (rows && !can_share(rows->options, &hook->scope.options))
		rows = rows->next;
	hook->shared = rows ? rows : add_rows(&hook->scope);
	if (hook->shared)
		pms_scope_share(&hook->scope, hook->shared->record_ref);
	return hook->shared;
}
