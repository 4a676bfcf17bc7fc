#include "modules/modules.h"

#include "modules/answers.h"
#include "modules/callees.h"
#include "modules/edits.h"
#include "modules/imports.h"
#include "modules/install.h"
#include "modules/lost.h"
#include "modules/orders.h"
#include "modules/patterns.h"
#include "plan/plan.h"
#include "segment/process.h"

static struct pms_matcher matcher;

bool pms_modules_init(const char *program, const char *argument_zero)
{
	if (pms_selectors_have_callees(&pms_settings.selectors) ||
	    pms_settings.callgraph == PMS_CALLGRAPH_FULL)
		pms_callees_enable();
	pms_scan_init(program, argument_zero);
	return pms_matcher_init(&matcher, &pms_settings.selectors, &pms_module_pool) &&
	       pms_patterns_init(&pms_settings.selectors);
}

static bool hook_module(struct pms_module *module, struct pms_pool *scratch)
{
	struct pms_object *object = &module->object;
	struct pms_targets targets;

	pms_module_warn_if_replaced(module);
	if (!pms_answers_select(&matcher, module, &targets, scratch))
		return false;
	pms_patterns_note_search(module);
	pms_debug("%s: %zu of %zu symbols chosen", module->path, targets.count,
		  object->symbol_count);
	return !targets.count ||
	       (pms_plan(object, pms_module_entry_point(module), &targets, scratch) &&
		pms_install(module, &targets, scratch));
}

static void plan_module(struct pms_module *module)
{
	bool covered = !module->internal && pms_orders_include_start_up() &&
		       pms_matcher_covers(&matcher, &module->names);
	struct pms_pool scratch = {0};

	module->stage = PMS_MODULE_PLANNED;
	if (covered || pms_callees_are_enabled())
		pms_object_open(&module->object, module->path);
	if (covered && !hook_module(module, &scratch))
		pms_module_warn_out_of_memory(module);
	pms_callees_keep_files(module);
	pms_object_close(&module->object);
	pms_pool_release(&scratch);
	pms_orders_replay(module);
}

bool pms_modules_sync(enum pms_load_event event, bool watched, uint64_t edited_ns)
{
	struct pms_module *module;
	bool awaits_relocation = false;

	pms_scan_update(event, watched);
	if (event == PMS_LOAD_RUNNING)
		pms_edits_read_back(edited_ns);
	/* A module with text relocations has to wait until the loader has changed its code. */
	for (module = pms_modules; module; module = module->next)
		if (module->stage == PMS_MODULE_NEW &&
		    (module->relocated || !module->object.dynamic.text_relocations))
			plan_module(module);

	for (module = pms_modules; module; module = module->next) {
		struct pms_pool scratch = {0};

		if (module->stage == PMS_MODULE_PLANNED && module->relocated && !module->internal)
			pms_imports_bind(module, &scratch);
		pms_pool_release(&scratch);
	}
	for (module = pms_modules; module; module = module->next) {
		if (module->stage == PMS_MODULE_PLANNED && module->relocated) {
			module->stage = PMS_MODULE_BOUND;
			pms_patterns_note_hooks(module);
		}
		awaits_relocation |= PMS_LOADED(module) && !module->relocated;
	}
	pms_patterns_publish();
	pms_patterns_warn_refused();
	return awaits_relocation;
}

void pms_modules_prepare_report(bool warn)
{
	pms_callees_name_all();
	pms_lost_patches_report();
	pms_patterns_prepare_report(warn);
}
