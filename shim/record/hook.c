/* Works out beforehand what a hook's probe will have to do. */
#include "process.h"
#include "record/probe.h"

static struct pms_narrowing narrowing_of(const struct pms_expr *expr)
{
	uint64_t mask = expr->is_signed ? ~0ULL : ~0ULL >> expr->spare_bits;

	return (struct pms_narrowing){expr->source ? mask : 0, expr->argument, expr->spare_bits};
}

void pms_hook_prepare(struct pms_hook *hook, uint32_t number)
{
	const struct pms_options *options = &hook->options;
	bool sampled = hook->measured && (pms_settings.sample > 1 || pms_settings.sample_auto);

	hook->has_items = options->items.source;
	hook->counts_result = options->items.source == PMS_SOURCE_RESULT;
	hook->items = narrowing_of(&options->items);
	hook->key = narrowing_of(&options->keys[0].expr);
	hook->loads = options->items.loads + options->keys[0].expr.loads;
	hook->follows_paths = pms_settings.callgraph != PMS_CALLGRAPH_OFF;
	hook->is_quick = !hook->action && options->key_count <= 1 &&
			 options->keys[0].kind != PMS_KEY_NAME &&
			 pms_settings.callgraph != PMS_CALLGRAPH_FULL;
	hook->home = options->key_count || hook->loads || hook->follows_paths
			     ? PMS_NO_SLOT
			     : PMS_FIRST_SLOT + number;
	hook->slot = hook->action || sampled ? PMS_NO_SLOT : hook->home;
}
