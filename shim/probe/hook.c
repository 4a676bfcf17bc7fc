/* Works out beforehand what a hook's probe will have to do. */
#include "arch/layout.h"
#include "thread/thread.h"

#define CHECK_PLACE(type, field, place)                                                            \
	_Static_assert(offsetof(struct type, field) == (place), #place)
CHECK_PLACE(pms_thread, epoch, PMS_AT_THREAD_EPOCH);
CHECK_PLACE(pms_thread, slots, PMS_AT_THREAD_SLOTS);
CHECK_PLACE(pms_thread, slot_count, PMS_AT_THREAD_SLOT_COUNT);
CHECK_PLACE(pms_thread, timed, PMS_AT_THREAD_TIMED);
CHECK_PLACE(pms_thread, stopped, PMS_AT_THREAD_STOPPED);
CHECK_PLACE(pms_thread, pending, PMS_AT_THREAD_PENDING);
CHECK_PLACE(pms_hook, counting_slot, PMS_AT_HOOK_SLOT);
CHECK_PLACE(pms_hook, measured, PMS_AT_HOOK_MEASURED);
CHECK_PLACE(pms_hook, action, PMS_AT_HOOK_ACTION);
CHECK_PLACE(pms_row, calls, PMS_AT_ROW_CALLS);
CHECK_PLACE(pms_control, commands, PMS_AT_COMMANDS);
CHECK_PLACE(pms_process, epoch, 0);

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
	hook->long_exit = hook->has_items || pms_settings.detail;
	hook->home = options->key_count || hook->loads || hook->follows_paths
			     ? PMS_NO_SLOT
			     : PMS_FIRST_SLOT + number;
	hook->counting_slot = hook->action ? PMS_NO_SLOT : hook->home;
	hook->slot = hook->action || sampled ||
				     (hook->measured && hook->has_items && !hook->counts_result)
			     ? PMS_NO_SLOT
			     : hook->home;
	if (hook->home == PMS_NO_SLOT && hook->measured && hook->is_quick && !hook->loads &&
	    !sampled)
		hook->slot = PMS_BY_KEY;
}
