#include "stats/scope.h"

#include "segment/process.h"

static void add_loads(struct pms_quick_key *quick, const struct pms_expr *expr, bool is_for_items)
{
	for (unsigned i = 0; i < expr->loads; i++)
		quick->loads[quick->load_count++] = (struct pms_quick_load){
			expr->offsets[i], i + 1 < expr->loads ? 8 : 8 - expr->spare_bits / 8,
			is_for_items};
}

static void plan_quick_key(struct pms_scope *scope)
{
	const struct pms_expr *key = &scope->options.keys[0].expr, *items = &scope->options.items;
	struct pms_quick_key *quick = &scope->quick;

	if (key->source) {
		quick->key_mask = UINT64_MAX >> key->spare_bits;
		quick->key_sign = key->is_signed ? quick->key_mask / 2 + 1 : 0;
	}
	quick->hook = scope->record_ref;
	quick->parent_mask = scope->follows_paths ? UINT32_MAX : 0;
	quick->key_argument = key->argument;
	quick->items_argument = items->argument;
	add_loads(quick, key, false);
	add_loads(quick, items, true);
}

struct pms_options pms_scope_options(const struct pms_options *options)
{
	struct pms_options all = *options;

	all.detail |= pms_settings.detail;
	if (!all.slower_than)
		all.slower_than = pms_settings.slower_than;
	all.callgraph = PMS_MAX(all.callgraph, (uint8_t)pms_settings.callgraph);
	return all;
}

void pms_scope_init(struct pms_scope *scope, const struct pms_options *options, pms_ref record_ref)
{
	static uint32_t slots_given;
	struct pms_options all = pms_scope_options(options);
	bool follows_paths = all.callgraph != PMS_CALLGRAPH_OFF;
	/* A load that meets a null or wild pointer sends its call to a row of its own. */
	bool has_many_rows = options->key_count || options->items.loads || follows_paths;

	*scope = (struct pms_scope){
		.record = pms_arena_at(&pms_arena, record_ref, sizeof(*scope->record)),
		.record_ref = record_ref,
		.slot = has_many_rows ? PMS_NO_SLOT : slots_given++,
		.follows_paths = follows_paths,
		.options = all,
	};
	plan_quick_key(scope);
}
