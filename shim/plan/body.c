#include "plan/body.h"

#include <string.h>

#include "arch/arch.h"
#include "elf/names.h"
#include "plan/special.h"

#define MOST_TAIL_CALLS 4  /* in a row */
#define FORWARDER_LENGTH 6 /* instructions */
#define MOST_OPERANDS 256
#define MOST_CASES 65536
#define MOST_BYTES (4 * PMS_MIB)

/* What a function may do that breaks if it is called from a thunk. */
enum trait { READS_RETURN_ADDRESS = 1, SWITCHES_STACKS = 2, JUMPS_TO_SPECIAL = 4 };

/* The function to be hooked. NULL is passed for it while a tail callee is being scanned. */
struct candidate {
	struct pms_target *target;
	uint64_t size, cold_part;
	bool jumps_indirectly;
	uint64_t operands[MOST_OPERANDS]; /* fixed addresses, any of which may be a jump table */
	size_t operand_count;
};

/* Tracks where the return address lies, from one instruction to the next. */
struct frame_state {
	struct pms_cfi cfi;
	bool has_cfi;	       /* if not, cfi.cfa is a guess from the prologue */
	uint32_t stack_copies; /* the registers that hold a copy of the stack pointer */
	bool link_reused;      /* the link register no longer holds the return address */
};

static unsigned scan_code(struct pms_inspector *inspector, struct candidate *candidate,
			  uint64_t start, uint64_t size, int depth);

void pms_inspector_init(struct pms_inspector *inspector, const struct pms_object *object)
{
	const Elf64_Rela *relocation;
	size_t position = 0;

	inspector->object = object;
	while ((relocation = pms_dynamic_next(&object->dynamic, &position)))
		if (ELF64_R_SYM(relocation->r_info) &&
		    inspector->special_import_count < PMS_BODY_SPECIAL_IMPORTS &&
		    pms_special_needs_real_caller(pms_dynamic_name(&object->dynamic, relocation)))
			inspector->special_imports[inspector->special_import_count++] =
				relocation->r_offset;
}

bool pms_cfi_is_entry(const struct pms_cfi *cfi)
{
	return !cfi->signal_frame && !cfi->cfa.computed && !cfi->cfa.return_address_moved &&
	       cfi->cfa.reg == PMS_ARCH_DWARF_SP && cfi->cfa.offset == PMS_ARCH_ENTRY_CFA;
}

uint64_t pms_body_size(const struct pms_object *object, uint64_t address)
{
	uint64_t size = 0, before, after;
	struct pms_cfi cfi;

	for (size_t i = pms_object_first_from(object, address);
	     i < object->symbol_count && object->symbols[i].address == address; i++)
		size = PMS_MAX(size, object->symbols[i].size);
	if (!size && pms_cfi_find(&cfi, &object->image, address))
		size = cfi.start + cfi.size - address;
	if (!size) {
		pms_object_neighbours(object, address, &before, &after);
		size = PMS_MIN(after - address, MOST_BYTES);
	}
	return PMS_MIN(size, pms_image_code(&object->image, address).size);
}

/* Follows the prologue of a function that has no unwind entry. */
static void guess_frame(struct pms_cfa *cfa, const struct pms_insn *insn)
{
	if (cfa->reg == PMS_ARCH_DWARF_SP)
		cfa->offset += insn->grows;
	if (insn->sets_frame)
		cfa->reg = PMS_ARCH_DWARF_FP;
}

static unsigned stack_traits(struct frame_state *frame, uint64_t address,
			     const struct pms_insn *insn)
{
	struct pms_cfa *cfa = &frame->cfi.cfa;
	unsigned traits = 0;
	bool from_sp;

	if (frame->has_cfi)
		pms_cfi_advance(&frame->cfi, address);
	from_sp = !cfa->computed && cfa->reg == PMS_ARCH_DWARF_SP;
	/*
	 * Restoring a saved copy of the stack pointer, as after a variable-length array, is no
	 * switch.
	 */
	if (insn->sets_stack && from_sp && !(insn->stack_source & frame->stack_copies))
		traits |= SWITCHES_STACKS;
	/*
	 * Does it access the return address? A function that realigns its stack has a computed CFA,
	 * and keeps a copy of the return address just above its frame pointer.
	 */
	if (cfa->computed ? insn->touches == PMS_BASE_FP && insn->offset == PMS_ARCH_ENTRY_CFA
			  : insn->touches == (from_sp ? PMS_BASE_SP : PMS_BASE_FP) &&
				    (from_sp || cfa->reg == PMS_ARCH_DWARF_FP) &&
				    insn->offset + PMS_ARCH_ENTRY_CFA == cfa->offset)
		traits |= READS_RETURN_ADDRESS;
	if (!frame->has_cfi)
		guess_frame(cfa, insn);
	return traits;
}

static unsigned link_traits(struct frame_state *frame, const struct pms_insn *insn)
{
	bool reads = insn->strips_link || (insn->reads_link && !frame->link_reused);

	frame->link_reused |= insn->reuses_link;
	return reads ? READS_RETURN_ADDRESS : 0;
}

static unsigned import_traits(const struct pms_inspector *inspector, uint64_t got_entry)
{
	for (size_t i = 0; i < inspector->special_import_count; i++)
		if (inspector->special_imports[i] == got_entry)
			return JUMPS_TO_SPECIAL;
	return 0;
}

/* The GOT entry that the code at `address` jumps through at once, as in a PLT; or else 0. */
static uint64_t forwarded_got_entry(const struct pms_image *image, uint64_t address)
{
	struct pms_insn insn = {0};
	uint64_t got_entry = 0;

	for (int i = 0; i < FORWARDER_LENGTH && insn.flow == PMS_FLOW_NEXT; i++) {
		struct pms_bytes code = pms_image_code(image, address += insn.length);

		if (!pms_arch_decode(code.data, code.size, address, &insn) || insn.touches ||
		    insn.sets_stack || insn.reads_link || (got_entry && insn.data))
			return 0;
		got_entry |= insn.data;
	}
	return insn.flow == PMS_FLOW_JUMP && insn.indirect ? got_entry : 0;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_TAIL_CALLS bounds it. */
static unsigned traits_of_tail_callee(struct pms_inspector *inspector, uint64_t address, int depth)
{
	const struct pms_object *object = inspector->object;
	uint64_t got_entry = forwarded_got_entry(&object->image, address), size;
	struct pms_inspected *cached;
	struct pms_cfi cfi;
	unsigned traits;

	if (got_entry)
		return import_traits(inspector, got_entry);
	if (depth == MOST_TAIL_CALLS)
		return 0;
	if (pms_cfi_find(&cfi, &object->image, address)) {
		address = cfi.start;
		size = cfi.size;
	} else {
		size = pms_body_size(object, address);
	}
	cached = &inspector->cache[pms_hash(address) % PMS_BODY_CACHE];
	if (cached->address == address)
		return cached->traits;
	/* Entered first with no traits, which ends a cycle of tail calls. */
	*cached = (struct pms_inspected){address, 0};
	traits = scan_code(inspector, NULL, address, size, depth + 1);
	*cached = (struct pms_inspected){address, traits};
	return traits;
}

/* A cold part belongs to its function: a branch from there to the entry is a loop, not a call. */
static unsigned traits_of_jump(struct pms_inspector *inspector, struct candidate *candidate,
			       uint64_t to, int depth)
{
	const struct pms_symbol *symbol;
	uint64_t start, after;

	if (candidate && pms_within(to, candidate->target->address, candidate->size))
		return 0;
	if (candidate && depth == 0) {
		pms_object_neighbours(inspector->object, to, &start, &after);
		symbol = pms_object_symbol_at(inspector->object, start);
		if (symbol && start == candidate->cold_part)
			return 0;
		if (symbol && pms_name_is_cold(symbol->name)) {
			candidate->cold_part = start;
			return scan_code(inspector, candidate, start,
					 pms_body_size(inspector->object, start), 1);
		}
	}
	return traits_of_tail_callee(inspector, to, depth);
}

static bool is_in_patch(const struct pms_target *target, uint64_t address)
{
	return address > target->address && address < target->patch_end;
}

static void forbid_inline(struct pms_target *target, const char *reason)
{
	if (!target->not_inline)
		target->not_inline = reason;
}

static bool may_be_case_label(const struct pms_image *image, const struct candidate *candidate,
			      uint64_t address)
{
	struct pms_cfi cfi;

	if (pms_within(address, candidate->target->address, candidate->size + 1))
		return true;
	/*
	 * In a stripped file, a cold part is known by an unwind entry that starts inside a frame.
	 */
	return pms_cfi_find(&cfi, image, address) &&
	       (cfi.start == candidate->cold_part ||
		(pms_cfi_find(&cfi, image, cfi.start) && !pms_cfi_is_entry(&cfi)));
}

static uint64_t case_at(const struct pms_table *table, const uint8_t *entry)
{
	unsigned spare_bits = 64 - 8 * table->width;
	uint64_t distance = 0;

	memcpy(&distance, entry, table->width);
	if (table->is_signed)
		distance = (int64_t)(distance << spare_bits) >> spare_bits;
	return table->origin + distance * table->scale;
}

/*
 * Forbids the inline patch if a jump table leads into it. A table of unknown length ends at the
 * next address that the function refers to, or at the first entry that cannot be a case. A table
 * with no origin holds absolute addresses, which the loader may have relocated.
 */
static void check_table(const struct pms_image *image, const struct candidate *candidate,
			struct pms_table table)
{
	struct pms_bytes bytes = pms_image_bytes(image, table.address);
	size_t most = table.count ? table.count : MOST_CASES;

	for (size_t i = 0; i < candidate->operand_count && !table.count; i++)
		if (candidate->operands[i] > table.address)
			bytes.size = PMS_MIN(bytes.size, candidate->operands[i] - table.address);
	for (size_t i = 0; i < PMS_MIN(bytes.size / table.width, most); i++) {
		uint64_t to = case_at(&table, bytes.data + i * table.width);

		if (!table.origin && !may_be_case_label(image, candidate, to))
			to -= image->base;
		if (!may_be_case_label(image, candidate, to))
			break;
		if (is_in_patch(candidate->target, to) ||
		    (table.origin && to == candidate->target->address))
			forbid_inline(candidate->target, "a jump table leads into its first bytes");
	}
}

/* Tries each address that the function refers to as a table of offsets, and of addresses. */
static void check_tables(const struct pms_image *image, struct candidate *candidate)
{
	for (size_t i = 0; i < candidate->operand_count; i++) {
		uint64_t at = candidate->operands[i];

		check_table(image, candidate,
			    (struct pms_table){.address = at,
					       .origin = at,
					       .width = 4,
					       .scale = 1,
					       .is_signed = true});
		check_table(image, candidate,
			    (struct pms_table){.address = at, .width = 8, .scale = 1});
	}
	candidate->operand_count = 0;
}

static void check_instruction(const struct pms_image *image, struct candidate *candidate,
			      const struct pms_insn *insn)
{
	struct pms_target *target = candidate->target;

	if (is_in_patch(target, insn->target) || is_in_patch(target, insn->data))
		forbid_inline(target, "it branches into its own first bytes");
	else if (insn->target == target->address && insn->flow != PMS_FLOW_CALL)
		forbid_inline(target,
			      "it loops back to its entry, and each turn would count as a call");
	target->keeps_frame_pointer |= insn->sets_frame;
	candidate->jumps_indirectly |= insn->flow == PMS_FLOW_JUMP && insn->indirect;
	if (candidate->operand_count == MOST_OPERANDS)
		check_tables(image, candidate);
	if (insn->data)
		candidate->operands[candidate->operand_count++] = insn->data;
}

/* Returns the traits of the code and of all that it jumps to. `depth` counts those jumps. */
static unsigned scan_code(struct pms_inspector *inspector, struct candidate *candidate,
			  uint64_t start, uint64_t size, int depth)
{
	const struct pms_image *image = &inspector->object->image;
	struct pms_bytes code = pms_image_code(image, start);
	struct frame_state frame;
	struct pms_table table;
	struct pms_insn insn;
	unsigned traits = 0, loaded = 0;

	frame.link_reused = false;
	frame.stack_copies = 0;
	frame.has_cfi = pms_cfi_find(&frame.cfi, image, start);
	if (!frame.has_cfi)
		frame.cfi.cfa =
			(struct pms_cfa){.reg = PMS_ARCH_DWARF_SP, .offset = PMS_ARCH_ENTRY_CFA};
	size = PMS_MIN(size, code.size);

	for (uint64_t at = 0; at < size; at += insn.length) {
		if (!pms_arch_decode(code.data + at, code.size - at, start + at, &insn)) {
			if (candidate)
				forbid_inline(candidate->target,
					      "it holds bytes that are not instructions");
			break;
		}
		frame.stack_copies = (frame.stack_copies & ~insn.loads) | insn.stack_copy;
		if (insn.touches || insn.sets_stack || !frame.has_cfi)
			traits |= stack_traits(&frame, start + at, &insn);
		traits |= link_traits(&frame, &insn);
		if (candidate)
			check_instruction(image, candidate, &insn);
		/* A GOT entry may be loaded first, and jumped through later. */
		if (insn.data && insn.flow != PMS_FLOW_CALL)
			loaded |= import_traits(inspector, insn.data);
		if (insn.flow != PMS_FLOW_JUMP && insn.flow != PMS_FLOW_BRANCH)
			continue;
		if (insn.indirect)
			traits |= loaded;
		else if (!pms_within(insn.target, start, size))
			traits |= traits_of_jump(inspector, candidate, insn.target, depth);
		if (insn.indirect && candidate &&
		    pms_arch_find_table(code.data, at, start + at, &table))
			check_table(image, candidate, table);
	}
	return traits;
}
/* NOLINTEND(misc-no-recursion) */

void pms_body_inspect(struct pms_inspector *inspector, struct pms_target *target, uint64_t size)
{
	struct candidate candidate;
	unsigned traits;

	/* The operands are many, and need no clearing. */
	memset(&candidate, 0, offsetof(struct candidate, operands));
	candidate.target = target;
	candidate.size = size;
	candidate.operand_count = 0;
	traits = scan_code(inspector, &candidate, target->address, size, 0);
	if (candidate.jumps_indirectly)
		check_tables(&inspector->object->image, &candidate);

	if (target->entry_only)
		return;
	if (target->symbol &&
	    pms_special_is_allocator(inspector->object->dynamic.soname, target->symbol->name))
		traits &= ~READS_RETURN_ADDRESS;
	if (traits & SWITCHES_STACKS) {
		target->entry_only = "it switches stacks";
		target->role = PMS_ROLE_SWITCHES_STACKS;
	} else if (traits & READS_RETURN_ADDRESS) {
		target->entry_only =
			"it reads its return address, or jumps to a function that does";
	} else if (traits & JUMPS_TO_SPECIAL) {
		target->entry_only =
			"it jumps to a function that uses its return address, like dlopen";
	}
}
