#include "modules/hook.h"

#include "elf/names.h"
#include "plan/select.h"
#include "probe/sites.h"
#include "segment/process.h"
#include "stats/calls.h"

static struct pms_ending_actions ending_actions;
static bool exit_is_hooked;
static uint32_t hook_count;

void pms_module_hooks_init(const struct pms_ending_actions *actions)
{
	ending_actions = *actions;
}

bool pms_module_hooks_include_exit(void)
{
	return pms_load(&exit_is_hooked);
}

unsigned pms_module_hooks_relay_bank(void)
{
	return pms_thunks != pms_arch_thunks;
}

static void run_action(struct pms_hook *probe, const struct pms_regs *regs)
{
	const struct pms_module_hook *hook =
		(const void *)((const char *)probe - offsetof(struct pms_module_hook, probe));

	(void)regs;
	hook->action();
}

static void switch_stacks(struct pms_hook *probe, const struct pms_regs *regs)
{
	(void)probe;
	pms_calls_switch_stacks(regs);
}

static void prepare_probe(struct pms_module_hook *hook, const struct pms_target *target,
			  pms_ref record_ref)
{
	struct pms_hook *probe = &hook->probe;

	probe->options = target->options;
	probe->keeps_frame_pointer = target->keeps_frame_pointer;
	probe->measured = !hook->entry_only;
	probe->record_ref = record_ref;
	probe->record = hook->record;
	if (hook->role == PMS_ROLE_SWITCHES_STACKS)
		probe->action = switch_stacks;
	else if (hook->action)
		probe->action = run_action;
	pms_hook_prepare(probe, hook_count);
}

void pms_module_hook_create_internal(struct pms_module_hook *hook, void (*action)(void))
{
	hook->action = action;
	hook->probe = (struct pms_hook){.counting_slot = PMS_NO_SLOT, .action = run_action};
}

struct pms_destination pms_module_hook_destination(struct pms_module_hook *hook)
{
	return (struct pms_destination){.probe = (uintptr_t)&hook->probe,
					.trampoline = (uintptr_t)pms_arch_enter};
}

void pms_module_hook_set_resume(struct pms_module_hook *hook, uintptr_t resume)
{
	hook->probe.resume = resume;
}

uintptr_t pms_module_hook_resume(const struct pms_module_hook *hook)
{
	return hook->probe.resume;
}

/* Sets hook->record, and returns its place in the arena. Both are 0 when the arena is full. */
static pms_ref add_record(struct pms_module_hook *hook, const struct pms_target *target,
			  uint32_t module_id)
{
	struct pms_hook_record record = {
		.id = hook_count,
		.module_id = module_id,
		.address = target->address,
		.has_items = target->options.items.source,
	};
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);
	pms_ref ref = 0;

	pms_target_name(&name, target);
	record.symbol = record.name = pms_arena_add_text(&pms_arena, buffer);
	if (target->symbol && strcmp(target->symbol->name, buffer) != 0)
		record.symbol = pms_arena_add_text(&pms_arena, target->symbol->name);
	if (record.name && record.symbol)
		ref = pms_arena_add(&pms_arena, &pms_header->hooks, &record, sizeof(record));
	hook->record = pms_arena_at(&pms_arena, ref, sizeof(record));
	return ref;
}

static const char *why_entry_only(const struct pms_target *target)
{
	if (target->entry_only)
		return target->entry_only;
	return target->options.count_only ? "/count asks for entries only"
					  : pms_arch_thunk_problem();
}

bool pms_module_hook_create(struct pms_module_hook *hook, const struct pms_target *target,
			    uint32_t module_id)
{
	pms_ref record_ref = add_record(hook, target, module_id);

	if (!hook->record)
		return false;
	hook->address = target->address;
	hook->selector = target->selector;
	hook->is_ifunc = target->is_ifunc;
	hook->entry_only = why_entry_only(target);
	hook->role = target->role;
	if (hook->role == PMS_ROLE_EXITS)
		hook->action = ending_actions.on_exit;
	else if (hook->role == PMS_ROLE_EXECS)
		hook->action = ending_actions.on_exec;
	prepare_probe(hook, target, record_ref);
	hook_count++;
	return true;
}

void pms_module_hook_confirm(struct pms_module_hook *hook, enum pms_method method)
{
	struct pms_hook_record *record = hook->record;
	enum pms_method shown = hook->entry_only ? PMS_METHOD_ENTRY_ONLY : method;
	char buffer[384];
	struct pms_text reason = PMS_TEXT(buffer);

	if (record->method == shown || record->method == PMS_METHOD_ENTRY_ONLY)
		return;
	if (hook->entry_only)
		pms_text_add(&reason, "%s%s", hook->entry_only,
			     method == PMS_METHOD_GOT ? "; " : "");
	if (method == PMS_METHOD_GOT)
		pms_text_add(&reason, "%s, so only imported calls are seen", hook->not_inline);
	record->reason = reason.length ? pms_process_add_text(buffer) : 0;
	record->method = shown;
	if (hook->role == PMS_ROLE_EXITS)
		pms_publish(&exit_is_hooked, true);
}
