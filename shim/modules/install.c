#include "modules/install.h"

#include "counters/setup.h"
#include "elf/address.h"
#include "modules/globals.h"
#include "modules/shared.h"
#include "patch/inline.h"
#include "plan/twins.h"
#include "segment/process.h"

/* Taking the arena lock costs a system call, but holding it for long would stall other threads. */
#define HOOKS_PER_LOCK 64
#define TWINS_SAID 5

static uint32_t module_count;

/* Returns the record's id, counted from 1, or 0 when the arena is full. */
static uint32_t add_named_record(const char *name, const char *path, const char *build_id)
{
	struct pms_module_record record = {.id = module_count};

	record.name = pms_arena_add_text(&pms_arena, name);
	record.path = pms_arena_add_text(&pms_arena, path);
	record.build_id = pms_arena_add_text(&pms_arena, build_id);
	if (!pms_arena_add(&pms_arena, &pms_header->modules, &record, sizeof(record)))
		return 0;
	return ++module_count;
}

static bool add_module_record(struct pms_module *module)
{
	char buffer[129];
	struct pms_text hex = PMS_TEXT(buffer);

	pms_address_build_id(&hex, &module->object.image);
	module->id = add_named_record(module->names.name, module->path, buffer);
	return module->id;
}

static bool create_hook(struct pms_module_hook *hook, const struct pms_target *target,
			uint32_t module_id)
{
	static uint32_t several;

	if (!pms_module_hook_create(hook, target, module_id) ||
	    (target->options.as && !pms_shared_rows_join(hook)))
		return false;
	if (!hook->shared || hook->shared->record->module_id == module_id)
		return true;
	/* Rows that functions of several modules share belong to none of them. */
	if (several || (several = add_named_record("(several)", "", "")))
		hook->shared->record->module_id = several - 1;
	return several;
}

static bool same_targets(const struct pms_hook_array *array, const struct pms_targets *targets)
{
	for (size_t i = 0; i < targets->count && targets->count == array->count; i++)
		if (!pms_module_hook_fits(&array->hooks[i], &targets->items[i]))
			return false;
	return targets->count == array->count;
}

/* Creates up to HOOKS_PER_LOCK more hooks. False when the arena is full. */
static bool create_next_hooks(struct pms_module *module, const struct pms_targets *targets)
{
	size_t next = module->hook_count, end = PMS_MIN(next + HOOKS_PER_LOCK, targets->count);

	pms_lock(&pms_process.arena_lock);
	while (next < end &&
	       create_hook(&module->hooks[next], &targets->items[next], module->id - 1))
		next++;
	pms_unlock(&pms_process.arena_lock);
	module->hook_count = next;
	return next == end;
}

/* A module that is loaded again keeps its hooks, and so its rows. */
static bool create_hooks(struct pms_module *module, const struct pms_targets *targets)
{
	struct pms_hook_array *array = module->arrays;
	bool recorded;

	while (array && !same_targets(array, targets))
		array = array->next;
	if (array) {
		module->hooks = array->hooks;
		module->hook_count = array->count;
		return true;
	}
	array = PMS_POOL_NEW(&pms_module_pool, struct pms_hook_array, 1);
	if (!array)
		return false;
	pms_lock(&pms_process.arena_lock);
	recorded = module->id || add_module_record(module);
	pms_unlock(&pms_process.arena_lock);

	module->hook_count = 0;
	module->hooks = PMS_POOL_NEW(&pms_module_pool, struct pms_module_hook, targets->count);
	while (recorded && module->hooks && module->hook_count < targets->count)
		recorded = create_next_hooks(module, targets);
	*array = (struct pms_hook_array){module->arrays, module->hooks, module->hook_count};
	module->arrays = array;
	return module->hook_count == targets->count;
}

/* Builds the hook's stub and stages its patch. Returns NULL, or why that cannot be done. */
static const char *add_inline(struct pms_inline_group *group, const struct pms_target *target,
			      struct pms_module_hook *hook)
{
	struct pms_stub stub;
	const char *problem = pms_inline_add(group, target, pms_module_hook_destination(hook),
					     &hook->relay, &stub);

	if (problem)
		return problem;
	hook->probe->resume = stub.resume;
	if (hook->scope.record) {
		/* A landing pad is the function's own instruction, but runs before the probe. */
		hook->scope.record->extra_plain =
			(int8_t)(stub.extra_plain - (target->patch_at != target->address));
		hook->scope.record->extra_jumps = (int8_t)stub.extra_jumps;
	}
	return NULL;
}

/* Returns NULL, or a reason that holds for the whole module. A target may also get its own. */
static const char *patch_module(struct pms_module *module, struct pms_targets *targets,
				struct pms_pool *scratch)
{
	struct pms_inline_group group;
	const char *problem;
	size_t count = 0;

	for (size_t i = 0; i < targets->count; i++)
		count += pms_target_is_inline(&targets->items[i]);
	if (!count)
		return NULL;
	problem = pms_code_forbidden();
	if (!problem && module->may_run && !pms_patches_are_deferred)
		problem = "other threads could already be running it";
	if (!problem)
		problem = pms_inline_begin(&group, &module->patches, count);
	if (problem)
		return problem;
	for (size_t i = 0; i < targets->count; i++) {
		struct pms_target *target = &targets->items[i];

		if (pms_target_is_inline(target))
			target->not_inline = add_inline(&group, target, &module->hooks[i]);
	}
	return pms_inline_commit(&group, scratch);
}

static void record_outcome(struct pms_module *module, struct pms_module_hook *hook,
			   const struct pms_target *target)
{
	struct pms_hook_record *record = hook->scope.record;
	char reason[256];

	hook->not_inline = target->not_inline;
	hook->by_got = !target->refusal && target->not_inline;
	hook->is_installed = !target->refusal;
	hook->removed = false;
	module->got_count += hook->by_got;
	if (pms_target_is_inline(target)) {
		pms_module_hook_confirm(hook, PMS_METHOD_INLINE);
	} else if (record->method == PMS_METHOD_REFUSED && !record->reason) {
		/* A GOT hook stays refused until some module is found to import its function. */
		pms_format(reason, sizeof(reason), "%s%s",
			   target->refusal ? target->refusal : target->not_inline,
			   target->refusal ? "" : ", and no module calls it through the GOT");
		record->reason = pms_process_add_text(reason);
	}
}

static void note_twins(const struct pms_module *module, struct pms_hook_record *record,
		       const struct pms_target *target)
{
	static unsigned said;
	char buffer[384 + PMS_TWINS_TEXT_MAX];
	struct pms_text reason = PMS_TEXT(buffer);
	const char *known = record->reason ? pms_arena_text(&pms_arena, record->reason) : NULL;

	if (known)
		pms_text_add(&reason, "%s; ", known);
	if (record->method == PMS_METHOD_REFUSED || (known && strstr(known, PMS_TWINS_OPENING)) ||
	    !pms_twins_describe(&reason, &module->object, &module->names, target))
		return;
	record->reason = pms_process_add_text(buffer);
	/* Under 'pmshim run', the summary says so. */
	if (target->selector && target->selector->kind == PMS_PATTERN_NAME &&
	    !target->selector->preset && !pms_settings.run_start && said++ < TWINS_SAID)
		pms_say("%s: %s; to tell them apart, link without --icf or hook their callers",
			pms_arena_text(&pms_arena, record->name), buffer);
}

/* After a failed commit this is true only where the roll-back failed as well. */
static bool is_patched(const struct pms_patch_set *set, struct pms_module_hook *hook)
{
	return pms_patch_set_find_applied(set, pms_module_hook_destination(hook).probe);
}

static void prepare_options(struct pms_module *module, struct pms_targets *targets,
			    struct pms_pool *scratch)
{
	static bool warned;
	struct pms_globals globals = {0};

	for (size_t i = 0; i < targets->count; i++) {
		struct pms_options *options = &module->hooks[i].scope.options;
		struct pms_target *target = &targets->items[i];

		if (!target->refusal)
			target->refusal = pms_globals_bind(&globals, options, module, scratch);
		if (options->outer_only && !warned &&
		    (pms_settings.sample > 1 || !pms_choice->timed)) {
			pms_warn(
				"/outer: calls inside one that is not measured are counted too; for exact counts, do not use PMSHIM_SAMPLE or the bundle calls alone");
			warned = true;
		}
	}
}

bool pms_install(struct pms_module *module, struct pms_targets *targets, struct pms_pool *scratch)
{
	const char *problem;

	if (!create_hooks(module, targets))
		return false;
	prepare_options(module, targets, scratch);
	problem = patch_module(module, targets, scratch);
	for (size_t i = 0; i < targets->count; i++) {
		struct pms_target *target = &targets->items[i];

		if (problem && pms_target_is_inline(target) &&
		    !is_patched(&module->patches, &module->hooks[i]))
			target->not_inline = problem;
		record_outcome(module, &module->hooks[i], target);
		note_twins(module, module->hooks[i].scope.record, target);
	}
	return true;
}

bool pms_install_internal(struct pms_patch_set *set, const struct pms_target *target,
			  struct pms_module_hook *hook)
{
	struct pms_inline_group group;
	struct pms_pool scratch = {0};
	bool installed = pms_target_is_inline(target) && !pms_code_forbidden() &&
			 !pms_inline_begin(&group, set, 1) && !add_inline(&group, target, hook) &&
			 !pms_inline_commit(&group, &scratch);

	pms_pool_release(&scratch);
	return installed;
}
