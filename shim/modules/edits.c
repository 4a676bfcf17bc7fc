#include "modules/edits.h"

#include <time.h>

#include "modules/imports.h"
#include "rt/sort.h"
#include "rt/sys.h"
#include "segment/process.h"

struct edits {
	struct pms_remote_edit *items; /* NULL while they are being counted */
	size_t count;
};

static struct pms_pool pool;
static bool needs_imports;

static struct pms_module_hook *hook_of(const struct pms_patch_set_member *member)
{
	return ((const struct pms_probe *)member->probe)->hook;
}

static enum pms_patch_state goal_of(const struct pms_patch_set_member *member)
{
	return hook_of(member)->removed ? PMS_PATCH_REVERTED : PMS_PATCH_APPLIED;
}

/* A hook is in while any of its patches is. Those of a GOT hook are in other modules. */
static void time_hooks(uint64_t when)
{
	struct pms_module *module;

	for (module = pms_modules; module; module = module->next)
		for (struct pms_patch_set_member *member = module->patches.members; member;
		     member = member->next)
			hook_of(member)->is_patched |= member->patch.state == PMS_PATCH_APPLIED;
	for (module = pms_modules; module; module = module->next) {
		PMS_EACH_HOOK(module, hook) {
			pms_module_hook_time(hook, hook->is_patched && PMS_LOADED(module), when);
			hook->is_patched = false;
		}
	}
}

void pms_edits_read_back(uint64_t when)
{
	for (struct pms_module *module = pms_modules; module; module = module->next)
		pms_patch_set_read_back(&module->patches);
	time_hooks(when ? when : pms_sys_clock_ns(CLOCK_REALTIME));
}

static void bring_to(struct pms_module *module, enum pms_patch_state goal)
{
	struct pms_transaction transaction;
	struct pms_pool scratch = {0};
	int error;

	pms_transaction_begin(&transaction, goal, &scratch);
	for (struct pms_patch_set_member *member = module->patches.members; member;
	     member = member->next)
		if (goal_of(member) == goal &&
		    (member->patch.kind != PMS_PATCH_CODE || !pms_patches_are_deferred))
			pms_transaction_add(&transaction, module->patches.image, &member->patch);
	error = pms_transaction_commit(&transaction);
	if (error)
		pms_warn("%s: some of its hooks could not be changed: %s; allow mprotect",
			 module->names.name, pms_error_text(error));
	pms_pool_release(&scratch);
}

void pms_edits_make(struct pms_module *module)
{
	bring_to(module, PMS_PATCH_REVERTED);
	bring_to(module, PMS_PATCH_APPLIED);
}

void pms_edits_need_imports(void)
{
	needs_imports = true;
}

static void add_edit(struct edits *edits, const struct pms_patch_set_member *member,
		     enum pms_patch_state goal)
{
	const struct pms_probe *probe = (const struct pms_probe *)member->probe;
	const struct pms_patch *patch = &member->patch;
	struct pms_remote_edit edit = {.at = patch->at, .size = patch->size};
	bool applies = goal == PMS_PATCH_APPLIED;

	if (patch->kind != PMS_PATCH_CODE || patch->state == goal)
		return;
	memcpy(edit.from, applies ? patch->original : patch->replacement, patch->size);
	memcpy(edit.to, applies ? patch->replacement : patch->original, patch->size);
	if (applies && !(probe->hook && probe->hook->by_got))
		edit.resume = probe->resume;
	if (probe->scope)
		edit.name = (uintptr_t)pms_arena_text(&pms_arena, probe->scope->record->name);
	if (edits->items)
		edits->items[edits->count] = edit;
	edits->count++;
}

static void add_edits(struct edits *edits, const struct pms_patch_set *loader, bool watches)
{
	for (const struct pms_module *module = pms_modules; module; module = module->next)
		for (const struct pms_patch_set_member *member = module->patches.members; member;
		     member = member->next)
			add_edit(edits, member, goal_of(member));
	if (loader->members)
		add_edit(edits, loader->members, watches ? PMS_PATCH_APPLIED : PMS_PATCH_REVERTED);
}

/* Where one hook replaces another, its jump takes the place of the other's in a single edit. */
static void join_replacements(struct edits *edits)
{
	size_t kept = 0;

	for (size_t i = 0; i < edits->count; i++) {
		struct pms_remote_edit edit = edits->items[i];
		struct pms_remote_edit *last = kept ? &edits->items[kept - 1] : NULL;

		if (!last || last->at != edit.at)
			edits->items[kept++] = edit;
		else if (memcmp((const void *)edit.at, last->from, edit.size) == 0)
			memcpy(last->to, edit.to, edit.size);
		else
			memcpy(last->from, edit.from, edit.size);
		if (last && last->at == edit.at)
			last->resume = 0;
	}
	edits->count = kept;
}

static void bind_imports(void)
{
	needs_imports = false;
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		struct pms_pool scratch = {0};

		if (module->stage == PMS_MODULE_BOUND && !module->internal)
			pms_imports_bind(module, &scratch);
		pms_pool_release(&scratch);
	}
}

void pms_edits_list(struct pms_remote_call *call, struct pms_patch_set *loader, bool watches)
{
	struct edits edits = {0};

	call->serial = ++pms_module_serial;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		pms_edits_make(module);
	add_edits(&edits, loader, watches);
	if (!edits.count && needs_imports) {
		bind_imports();
		add_edits(&edits, loader, watches);
	}
	time_hooks(pms_sys_clock_ns(CLOCK_REALTIME));

	pms_pool_release(&pool);
	if (!edits.count)
		return;
	edits = (struct edits){PMS_POOL_NEW(&pool, struct pms_remote_edit, edits.count), 0};
	if (edits.items)
		add_edits(&edits, loader, watches);
	if (!edits.items || !pms_sort(edits.items, edits.count, sizeof(*edits.items))) {
		pms_say("its code is unchanged: it is out of memory or address space; raise 'ulimit -v'");
		return;
	}
	join_replacements(&edits);
	call->edits = (uintptr_t)edits.items;
	call->edit_count = edits.count;
}
