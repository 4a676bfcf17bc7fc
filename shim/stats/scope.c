#include "stats/scope.h"

#include "segment/process.h"
#include "stats/index.h"

/* Returns the argument that the chain starts from. */
static uint8_t add_loads(struct pms_quick_key *quick, const struct pms_expr *expr,
			 bool is_for_items)
{
	for (unsigned i = 1; i < expr->count; i++)
		quick->loads[quick->load_count++] =
			(struct pms_quick_load){(int32_t)expr->steps[i].operand,
						8 - expr->steps[i].spare_bits / 8, is_for_items};
	return expr->count ? expr->steps->operand : 0;
}

static void plan_quick_key(struct pms_scope *scope)
{
	const struct pms_options *options = &scope->options;
	const struct pms_expr *key = options->keys;
	struct pms_quick_key *quick = &scope->quick;

	*quick = (struct pms_quick_key){.hook = PMS_NO_HOOK};
	if (!pms_options_are_quick(options))
		return;
	if (key->source) {
		quick->key_mask = UINT64_MAX >> pms_expr_last(key)->spare_bits;
		quick->key_sign = pms_expr_last(key)->is_signed ? quick->key_mask / 2 + 1 : 0;
	}
	quick->hook = scope->record_ref;
	quick->seed = pms_index_seed(quick->hook, 0);
	/* With /outer, the rows have no parent, so a call inside any other misses the cache. */
	quick->parent_mask = scope->follows_paths || options->outer_only ? UINT32_MAX : 0;
	quick->key_argument = add_loads(quick, key, false);
	quick->items_argument = add_loads(quick, &options->items, true);
}

void pms_scope_share(struct pms_scope *scope, pms_ref record_ref)
{
	scope->record_ref = record_ref;
	plan_quick_key(scope);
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
	bool has_many_rows = options->key_count || options->items.reads_memory || follows_paths ||
			     !pms_options_are_quick(options) || options->outer_only;

	*scope = (struct pms_scope){
		.record = pms_arena_at(&pms_arena, record_ref, sizeof(*scope->record)),
		.record_ref = record_ref,
		.slot = has_many_rows ? PMS_NO_SLOT : slots_given++,
		.follows_paths = follows_paths,
		.options = all,
	};
	plan_quick_key(scope);
}
