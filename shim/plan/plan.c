#include "plan/plan.h"

#include "arch/arch.h"
#include "elf/names.h"
#include "plan/body.h"
#include "plan/inbound.h"
#include "plan/runtimes.h"
#include "plan/special.h"

static const char too_short[] = "it is shorter than a jump, with no padding after it";

/* Checks every alias of the function. *typed is set if any is a function symbol, not a label. */
static void check_names(const struct pms_object *object, struct pms_target *target, bool *typed)
{
	for (size_t i = pms_object_first_from(object, target->address);
	     i < object->symbol_count && object->symbols[i].address == target->address; i++) {
		const struct pms_symbol *symbol = &object->symbols[i];

		*typed |= symbol->type != STT_NOTYPE;
		target->is_ifunc |= symbol->type == STT_GNU_IFUNC;
		if (pms_name_is_cold(symbol->name))
			target->refusal = "it is the cold part of another function";
		if (!target->refusal)
			target->refusal = pms_special_refusal(symbol->name);
		if (!target->entry_only)
			target->entry_only = pms_special_entry_only(object->dynamic.soname,
								    symbol->name, &target->role);
	}
}

static const char *why_not_an_entry(const struct pms_object *object, uint64_t address, bool typed)
{
	struct pms_cfi cfi;

	if (!pms_image_code(&object->image, address).size)
		return "the address is not in the module's code; give it as nm or objdump shows it";
	if (!pms_cfi_find(&cfi, &object->image, address))
		return typed ? NULL : "neither a symbol nor the unwind tables call it a function";
	if (!typed && cfi.start != address)
		return "the address is inside a function, not at its start";
	return pms_cfi_is_entry(&cfi) ? NULL : "it is not entered by an ordinary call";
}

static void place_patch(struct pms_bytes code, struct pms_target *target)
{
	struct pms_insn insn;
	size_t first = 0;

	if (pms_arch_decode(code.data, code.size, target->address, &insn) && insn.landing_pad)
		first = insn.length;
	target->patch_at = target->address + first;
	target->patch_end =
		target->patch_at + pms_arch_patch_size(code.data + first, code.size - first);
}

/*
 * Sets `moved` to the length of the instructions that the patch displaces. After a jump or a
 * return, the patch may cover only padding. Returns NULL, or why the patch does not fit.
 */
static const char *find_moved(struct pms_bytes code, struct pms_target *target, uint64_t size)
{
	uint64_t first = target->patch_at - target->address;
	struct pms_insn insn;
	bool goes_on = true;

	for (uint64_t at = first; at < target->patch_end - target->address; at += insn.length) {
		if (!pms_arch_decode(code.data + at, code.size - at, target->address + at, &insn))
			return goes_on ? "its first instructions are not understood" : too_short;
		if (goes_on ? at >= size : !insn.padding)
			return at >= size ? too_short
					  : "it ends and goes on within its first bytes";
		if (goes_on)
			target->moved = at + insn.length - first;
		goes_on &= insn.flow != PMS_FLOW_JUMP && insn.flow != PMS_FLOW_END;
	}
	return NULL;
}

void pms_plan_patch(const struct pms_object *object, struct pms_target *target, uint64_t size)
{
	struct pms_bytes code = pms_image_code(&object->image, target->address);
	uint64_t before, after;

	place_patch(code, target);
	target->not_inline = find_moved(code, target, size);
	pms_object_neighbours(object, target->address, &before, &after);
	if (!target->not_inline && after < target->patch_end)
		target->not_inline = after - target->address >= size
					     ? too_short
					     : "another entry lies within its first bytes";
}

static void plan_one(struct pms_inspector *inspector, struct pms_target *target,
		     uint64_t entry_point)
{
	const struct pms_object *object = inspector->object;
	bool typed = false;
	uint64_t size;

	check_names(object, target, &typed);
	if (target->address == entry_point)
		target->refusal = "it is the entry point, which is not called";
	if (!target->refusal)
		target->refusal = why_not_an_entry(object, target->address, typed);
	if (target->refusal)
		return;
	/*
	 * An IFUNC's resolver shares its address. Asked for by its own name, it is a plain
	 * function.
	 */
	target->is_ifunc &= !target->symbol || target->symbol->type == STT_GNU_IFUNC;
	if (target->is_ifunc) {
		target->not_inline = "its code is chosen at load time (IFUNC), and may be shared";
		return;
	}
	size = pms_body_size(object, target->address);
	pms_plan_patch(object, target, size);
	pms_body_inspect(inspector, target, size);
}

bool pms_plan(const struct pms_object *object, uint64_t entry_point, struct pms_targets *targets,
	      struct pms_pool *scratch)
{
	struct pms_inspector *inspector = PMS_POOL_NEW(scratch, struct pms_inspector, 1);
	const struct pms_runtime *runtime = pms_runtime_find(object);
	const char *problem = pms_arch_decoder_problem();

	if (!inspector)
		return false;
	pms_inspector_init(inspector, object);
	for (size_t i = 0; i < targets->count; i++) {
		struct pms_target *target = &targets->items[i];

		target->refusal =
			problem ? problem : pms_runtime_refusal(runtime, object, target->address);
		if (!target->refusal)
			plan_one(inspector, target, entry_point);
	}
	pms_inbound_branches_find(object, targets);
	return true;
}
