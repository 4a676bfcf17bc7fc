#include "plan/inbound.h"

#include "arch/arch.h"
#include "rt/sort.h"

struct inbound_search {
	const struct pms_object *object;
	struct pms_targets *targets;
};

/* The target whose patch would cover `address`, other than at its entry; or NULL. */
static struct pms_target *patched_at(const struct pms_targets *targets, uint64_t address)
{
	size_t rank = pms_rank(targets->items, targets->count, sizeof(*targets->items), address);
	struct pms_target *target = rank ? &targets->items[rank - 1] : NULL;

	return target && pms_target_is_inline(target) && address > target->address &&
			       address < target->patch_end
		       ? target
		       : NULL;
}

/*
 * Confirms a hit of the byte search by decoding from the nearest function entry. If that fails, the
 * branch is assumed to be real.
 */
static bool is_real_branch(const struct pms_object *object, uint64_t from, uint64_t to)
{
	struct pms_insn insn = {0};
	uint64_t at, after;

	/* Many linkers put constants and unwind tables in the executable segment. */
	if (pms_elf_is_data(&object->file, from))
		return false;
	pms_object_neighbours(object, from, &at, &after);
	for (; at <= from; at += insn.length) {
		struct pms_bytes code = pms_image_code(&object->image, at);

		if (!pms_arch_decode(code.data, code.size, at, &insn))
			return true;
	}
	return insn.target == to;
}

static void on_branch(void *context, uint64_t from, uint64_t to)
{
	const struct inbound_search *search = context;
	struct pms_target *target = patched_at(search->targets, to);

	if (target && is_real_branch(search->object, from, to))
		target->not_inline = "other code branches into its first bytes";
}

static void search_near(struct inbound_search *search, const struct pms_target *target)
{
	const struct pms_image *image = &search->object->image;
	uint64_t into = target->address - pms_image_segment_at(image, target->address)->p_vaddr;
	uint64_t start = target->address - PMS_MIN(into, PMS_ARCH_SHORT_REACH);
	uint64_t end = target->patch_end;
	struct pms_bytes code = pms_image_code(image, start);

	pms_arch_find_short_branches(&(struct pms_search){
		code.data, PMS_MIN(code.size, end + PMS_ARCH_SHORT_REACH - start), start,
		target->address + 1, end, on_branch, search});
}

static void search_far(struct inbound_search *search, uint64_t low, uint64_t high)
{
	const struct pms_image *image = &search->object->image;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		struct pms_bytes code = pms_image_code(image, segment->p_vaddr);

		if (segment->p_type == PT_LOAD)
			pms_arch_find_long_branches(&(struct pms_search){code.data, code.size,
									 segment->p_vaddr, low,
									 high, on_branch, search});
	}
}

/* A computed goto keeps the addresses of its labels in data. */
static void search_data(const struct inbound_search *search, uint64_t low, uint64_t high)
{
	const Elf64_Rela *relocation;
	struct pms_target *target;
	size_t position = 0;

	while ((relocation = pms_dynamic_next(&search->object->dynamic, &position)))
		if (ELF64_R_TYPE(relocation->r_info) == PMS_ARCH_RELOC_RELATIVE &&
		    pms_within(relocation->r_addend, low, high - low) &&
		    (target = patched_at(search->targets, relocation->r_addend)))
			target->not_inline = "a pointer leads into its first bytes";
}

void pms_inbound_branches_find(const struct pms_object *object, struct pms_targets *targets)
{
	struct inbound_search search = {object, targets};
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < targets->count; i++) {
		const struct pms_target *target = &targets->items[i];

		if (pms_target_is_inline(target)) {
			low = PMS_MIN(low, target->address);
			high = target->patch_end;
			search_near(&search, target);
		}
	}
	if (low < high) {
		search_far(&search, low, high);
		search_data(&search, low, high);
	}
}
