#include "modules/hook.h"

#include <time.h>

#include "elf/names.h"
#include "plan/select.h"
#include "probe/nesting.h"
#include "rt/sys.h"
#include "segment/process.h"

static struct pms_ending_actions ending_actions;
static const struct pms_hook_record *exit_record; /* of the patch on libc's _exit() */
static uint32_t hook_count;
/* Probes lie side by side, apart from the rest of their hooks, to take few cache lines. */
static struct pms_pool probe_pool;
static struct pms_pool options_pool; /* the list that a hook came from may be freed */

void pms_module_hooks_init(const struct pms_ending_actions *actions)
{
	ending_actions = *actions;
}

bool pms_module_hooks_include_exit(void)
{
	const struct pms_hook_record *record = pms_acquire(&exit_record);

	return record && pms_load(&record->hooked_since);
}

static void before_exit(struct pms_probe *probe, const struct pms_regs *regs)
{
	(void)regs;
	ending_actions.on_exit(probe->hook->role == PMS_ROLE_EXITS_LAST);
}

static void before_exec(struct pms_probe *probe, const struct pms_regs *regs)
{
	(void)probe;
	(void)regs;
	ending_actions.on_exec();
}

static void before_switch(struct pms_probe *probe, const struct pms_regs *regs)
{
	(void)probe;
	pms_nesting_switch_stacks(regs);
}

static pms_probe_action *action_for(enum pms_role role)
{
	if (role == PMS_ROLE_SWITCHES_STACKS)
		return before_switch;
	if (role == PMS_ROLE_EXITS || role == PMS_ROLE_EXITS_LAST)
		return before_exit;
	return role == PMS_ROLE_EXECS ? before_exec : NULL;
}

struct pms_destination pms_module_hook_destination(const struct pms_module_hook *hook)
{
	return (struct pms_destination){.probe = (uintptr_t)hook->probe,
					.trampoline = pms_probe_trampoline(hook->probe)};
}

pms_ref pms_module_hook_add_record(struct pms_hook_record *record)
{
	pms_ref ref = 0;

	record->id = hook_count;
	if (record->name && record->symbol)
		ref = pms_arena_add(&pms_arena, &pms_header->hooks, record, sizeof(*record));
	hook_count += ref != 0;
	return ref;
}

static pms_ref add_record(const struct pms_target *target, uint32_t module_id)
{
	struct pms_hook_record record = {
		.module_id = module_id,
		.address = target->address,
		.has_items = target->options.items.source,
	};
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);

	pms_target_name(&name, target);
	record.symbol = record.name = pms_arena_add_text(&pms_arena, buffer);
	if (target->symbol && strcmp(target->symbol->name, buffer) != 0)
		record.symbol = pms_arena_add_text(&pms_arena, target->symbol->name);
	return pms_module_hook_add_record(&record);
}

static const char *why_entry_only(const struct pms_target *target)
{
	if (target->entry_only)
		return target->entry_only;
	return target->options.count_only ? "/count asks for entries only"
					  : pms_arch_thunk_problem();
}

static void ask_for_traces(const struct pms_scope *scope)
{
	uint64_t wanted = scope->options.slower_than, least = pms_setup_slower_than();

	scope->record->slower_than = wanted;
	if (wanted && (!least || wanted < least))
		pms_setup_set_slower_than(wanted);
}

bool pms_module_hook_create(struct pms_module_hook *hook, const struct pms_target *target,
			    uint32_t module_id)
{
	struct pms_options options = target->options;
	pms_ref record_ref;

	hook->probe = PMS_POOL_NEW(&probe_pool, struct pms_probe, 1);
	record_ref = hook->probe && pms_options_keep(&options, &options_pool)
			     ? add_record(target, module_id)
			     : 0;
	if (!record_ref)
		return false;
	hook->address = target->address;
	hook->selector = target->selector;
	hook->is_ifunc = target->is_ifunc;
	hook->entry_only = why_entry_only(target);
	hook->role = target->role;
	pms_scope_init(&hook->scope, &options, record_ref);
	ask_for_traces(&hook->scope);
	*hook->probe = (struct pms_probe){.scope = &hook->scope,
					  .hook = hook,
					  .action = action_for(hook->role),
					  .keeps_frame_pointer = target->keeps_frame_pointer};
	pms_probe_plan(hook->probe, !hook->entry_only);
	return true;
}

bool pms_module_hook_fits(const struct pms_module_hook *hook, const struct pms_target *target)
{
	struct pms_options options = pms_scope_options(&target->options);

	return hook->address == target->address && !hook->is_outdated &&
	       pms_options_equal(&hook->scope.options, &options);
}

static void time_record(struct pms_hook_record *record, bool is_in, uint64_t when)
{
	uint64_t since = PMS_MAX(record->hooked_since, pms_header->started_ns);

	if (is_in == !!record->hooked_since)
		return;
	pms_publish(&record->hooked_since, is_in ? when : 0);
	if (!is_in)
		record->hooked_ns += when - PMS_MIN(since, when);
}

void pms_module_hook_time(const struct pms_module_hook *hook, bool is_in, uint64_t when)
{
	struct pms_shared_rows *shared = hook->shared;

	if (shared) {
		shared->hooks_in += is_in - !!hook->scope.record->hooked_since;
		time_record(shared->record, shared->hooks_in, when);
	}
	time_record(hook->scope.record, is_in, when);
}

/* Shared rows take the method and the stub's cost from their first function that is measured. */
static void confirm_shared(struct pms_hook_record *shared, const struct pms_hook_record *own)
{
	if (shared->method != PMS_METHOD_REFUSED && shared->method != PMS_METHOD_ENTRY_ONLY)
		return;
	shared->extra_plain = own->extra_plain;
	shared->extra_jumps = own->extra_jumps;
	shared->method = own->method;
}

void pms_module_hook_confirm(struct pms_module_hook *hook, enum pms_method method)
{
	struct pms_hook_record *record = hook->scope.record;
	enum pms_method shown = hook->entry_only ? PMS_METHOD_ENTRY_ONLY : method;
	char buffer[384];
	struct pms_text reason = PMS_TEXT(buffer);

	ask_for_traces(&hook->scope);
	if (!pms_patches_are_deferred)
		pms_module_hook_time(hook, true, pms_sys_clock_ns(CLOCK_REALTIME));
	if (record->method == shown || record->method == PMS_METHOD_ENTRY_ONLY)
		return;
	if (hook->entry_only)
		pms_text_add(&reason, "%s%s", hook->entry_only,
			     method == PMS_METHOD_GOT ? "; " : "");
	if (method == PMS_METHOD_GOT)
		pms_text_add(&reason, "%s, so only imported calls are seen", hook->not_inline);
	record->reason = reason.length ? pms_process_add_text(buffer) : 0;
	record->method = shown;
	if (hook->shared)
		confirm_shared(hook->shared->record, record);
	if (hook->role == PMS_ROLE_EXITS_LAST && method == PMS_METHOD_INLINE)
		pms_publish(&exit_record, record);
}
