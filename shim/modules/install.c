#include "modules/install.h"

#include "elf/address.h"
#include "elf/names.h"
#include "probe/sites.h"
#include "segment/process.h"
#include "stats/calls.h"

#define STUB_ALIGNMENT 16

void (*pms_install_ending_action)(struct pms_hook *, const struct pms_regs *);
bool pms_install_hooked_an_ending;

static uint32_t hook_count, module_count, relay_count;

static void switch_stacks(struct pms_hook *hook, const struct pms_regs *regs)
{
	(void)hook;
	pms_calls_switch_stacks(regs);
}

static bool add_module_record(struct pms_module *module)
{
	struct pms_module_record record = {.id = module_count};
	char buffer[129];
	struct pms_text hex = PMS_TEXT(buffer);

	pms_address_build_id(&hex, &module->object.image);
	record.name = pms_arena_add_text(&pms_arena, module->names.name);
	record.path = pms_arena_add_text(&pms_arena, module->path);
	record.build_id = pms_arena_add_text(&pms_arena, buffer);
	if (!pms_arena_add(&pms_arena, &pms_header->modules, &record, sizeof(record)))
		return false;
	module->id = ++module_count;
	return true;
}

static bool add_hook_record(struct pms_hook *hook, const struct pms_module *module,
			    const struct pms_target *target)
{
	struct pms_hook_record record = {
		.id = hook_count,
		.module_id = module->id - 1,
		.address = target->address,
		.has_items = target->options.items.source,
	};
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);

	pms_target_name(&name, target);
	pms_lock(&pms_process.arena_lock);
	record.symbol = record.name = pms_arena_add_text(&pms_arena, buffer);
	if (target->symbol && strcmp(target->symbol->name, buffer) != 0)
		record.symbol = pms_arena_add_text(&pms_arena, target->symbol->name);
	hook->record_ref =
		record.name && record.symbol
			? pms_arena_add(&pms_arena, &pms_header->hooks, &record, sizeof(record))
			: 0;
	hook->record = pms_arena_at(&pms_arena, hook->record_ref, sizeof(record));
	pms_unlock(&pms_process.arena_lock);
	hook_count += hook->record != NULL;
	return hook->record;
}

static bool create_hook(struct pms_module_hook *entry, const struct pms_module *module,
			const struct pms_target *target)
{
	struct pms_hook *hook = &entry->hook;

	entry->address = target->address;
	entry->selector = target->selector;
	entry->is_ifunc = target->is_ifunc;
	entry->entry_only = target->entry_only;
	if (!entry->entry_only && target->options.count_only)
		entry->entry_only = "/count asks for entries only";
	if (!entry->entry_only)
		entry->entry_only = pms_arch_thunk_problem();

	hook->options = target->options;
	hook->keeps_frame_pointer = target->keeps_frame_pointer;
	hook->measured = !entry->entry_only;
	if (target->role == PMS_ROLE_SWITCHES_STACKS)
		hook->action = switch_stacks;
	else if (target->role == PMS_ROLE_ENDS_IMAGE)
		hook->action = pms_install_ending_action;
	pms_hook_prepare(hook, hook_count);
	return add_hook_record(hook, module, target);
}

static bool same_targets(const struct pms_module *module, const struct pms_targets *targets)
{
	for (size_t i = 0; i < targets->count && targets->count == module->hook_count; i++)
		if (module->hooks[i].address != targets->items[i].address)
			return false;
	return targets->count == module->hook_count;
}

/* A module that is loaded again keeps its hooks, and so its rows. */
static bool create_hooks(struct pms_module *module, const struct pms_targets *targets)
{
	bool recorded;

	if (same_targets(module, targets))
		return true;
	pms_lock(&pms_process.arena_lock);
	recorded = module->id || add_module_record(module);
	pms_unlock(&pms_process.arena_lock);

	module->hook_count = 0;
	module->hooks = PMS_POOL_NEW(&pms_module_pool, struct pms_module_hook, targets->count);
	for (size_t i = 0; recorded && module->hooks && i < targets->count; i++) {
		if (!create_hook(&module->hooks[i], module, &targets->items[i]))
			return false;
		module->hook_count++;
	}
	return module->hook_count == targets->count;
}

static struct pms_stub describe_stub(const struct pms_image *image, const struct pms_target *target,
				     struct pms_hook *hook, uint8_t *out)
{
	return (struct pms_stub){
		.code = pms_image_code(image, target->patch_at).data,
		.size = target->moved,
		.from = image->base + target->patch_at,
		.at = (uintptr_t)out,
		.hook = (uintptr_t)hook,
		.trampoline = (uintptr_t)pms_arch_enter,
		.out = out,
	};
}

static const char *build_stub(struct pms_stub *stub, struct pms_module_hook *entry)
{
	unsigned relay = entry->relay ? entry->relay - 1U : relay_count;
	const char *problem;

	stub->relay_code =
		(uintptr_t)pms_arch_relay_code[pms_thunks != pms_arch_thunks][relay % PMS_RELAYS];
	problem = pms_arch_build_stub(stub);
	if (problem)
		return problem;
	if (stub->relay.site) {
		if (relay == PMS_RELAYS)
			return "it begins with a call, and the table for those is full";
		if (!entry->relay)
			entry->relay = ++relay_count;
		pms_relays[relay] = stub->relay;
	}
	entry->hook.resume = stub->resume;
	return NULL;
}

/* Returns NULL, or why none of the module's patches could be made. */
static const char *patch_module(struct pms_module *module, struct pms_targets *targets,
				struct pms_patch *patches, size_t wanted)
{
	const struct pms_image *image = &module->object.image;
	const char *forbidden = pms_code_forbidden();
	size_t used = 0, count = 0;

	if (forbidden)
		return forbidden;
	if (module->may_run)
		return "other threads could already be running it";
	if (!pms_code_reserve(&module->stubs, image, wanted * PMS_ARCH_STUB_MAX))
		return "there is no room for stubs near its module";

	for (size_t i = 0; i < targets->count; i++) {
		struct pms_target *target = &targets->items[i];
		struct pms_hook_record *record = module->hooks[i].hook.record;
		struct pms_stub stub;

		if (!pms_target_is_inline(target))
			continue;
		stub = describe_stub(image, target, &module->hooks[i].hook,
				     module->stubs.start + used);
		target->not_inline = build_stub(&stub, &module->hooks[i]);
		if (!target->not_inline) {
			used += pms_round_up(stub.length, STUB_ALIGNMENT);
			patches[count++] = stub.patch;
			/* A landing pad is the function's own, but runs before the probe. */
			record->extra_plain =
				(int8_t)(stub.extra_plain - (target->patch_at != target->address));
			record->extra_jumps = (int8_t)stub.extra_jumps;
		}
	}
	if (!pms_code_seal(&module->stubs, used) || !pms_code_patch(image, patches, count))
		return "the kernel would not make its code writable";
	module->witness = patches[0];
	return NULL;
}

void pms_install_confirm(struct pms_module_hook *entry, enum pms_method method)
{
	struct pms_hook_record *record = entry->hook.record;
	enum pms_method shown = entry->entry_only ? PMS_METHOD_ENTRY_ONLY : method;
	char buffer[384];
	struct pms_text reason = PMS_TEXT(buffer);

	if (record->method == shown || record->method == PMS_METHOD_ENTRY_ONLY)
		return;
	if (entry->entry_only)
		pms_text_add(&reason, "%s%s", entry->entry_only,
			     method == PMS_METHOD_GOT ? "; " : "");
	if (method == PMS_METHOD_GOT)
		pms_text_add(&reason, "%s, so only imported calls are seen", entry->not_inline);
	record->reason = reason.length ? pms_process_add_text(buffer) : 0;
	record->method = shown;
	pms_install_hooked_an_ending |= entry->hook.action == pms_install_ending_action;
}

static void conclude(struct pms_module *module, struct pms_module_hook *entry,
		     const struct pms_target *target)
{
	struct pms_hook_record *record = entry->hook.record;
	char reason[256];

	entry->not_inline = target->not_inline;
	entry->by_got = !target->refusal && target->not_inline;
	module->got_count += entry->by_got;
	if (pms_target_is_inline(target)) {
		pms_install_confirm(entry, PMS_METHOD_INLINE);
	} else if (record->method == PMS_METHOD_REFUSED && !record->reason) {
		/* This stands until some module is found to import it. */
		pms_format(reason, sizeof(reason), "%s%s",
			   target->refusal ? target->refusal : target->not_inline,
			   target->refusal ? "" : ", and no module calls it through the GOT");
		record->reason = pms_process_add_text(reason);
	}
}

bool pms_install(struct pms_module *module, struct pms_targets *targets, struct pms_pool *scratch)
{
	struct pms_patch *patches = PMS_POOL_NEW(scratch, struct pms_patch, targets->count);
	const char *problem = NULL;
	size_t wanted = 0;

	if (!patches || !create_hooks(module, targets))
		return false;
	for (size_t i = 0; i < targets->count; i++)
		wanted += pms_target_is_inline(&targets->items[i]);
	if (wanted)
		problem = patch_module(module, targets, patches, wanted);

	for (size_t i = 0; i < targets->count; i++) {
		if (problem && pms_target_is_inline(&targets->items[i]))
			targets->items[i].not_inline = problem;
		conclude(module, &module->hooks[i], &targets->items[i]);
	}
	return true;
}

bool pms_install_internal(const struct pms_image *image, const struct pms_target *target,
			  struct pms_hook *hook)
{
	struct pms_region region;
	struct pms_stub stub;

	if (!pms_target_is_inline(target) || pms_code_forbidden() ||
	    !pms_code_reserve(&region, image, PMS_ARCH_STUB_MAX))
		return false;
	stub = describe_stub(image, target, hook, region.start);
	if (!pms_arch_build_stub(&stub) && !stub.relay.site &&
	    pms_code_seal(&region, stub.length)) {
		hook->resume = stub.resume;
		if (pms_code_patch(image, &stub.patch, 1))
			return true;
	}
	pms_code_release(&region);
	return false;
}
