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

enum trait { READS_RETURN_ADDRESS = 1, SWITCHES_STACKS = 2, JUMPS_TO_SPECIAL = 4 };

/* The function under inspection, as opposed to those that it jumps to. */
struct subject {
	struct pms_target *target;
	uint64_t size, cold_part;
	bool jumps_indirectly;
	uint64_t operands[MOST_OPERANDS]; /* fixed addresses, any of which may be a jump table */
	size_t operand_count;
};

/* Where the return address lies, as one goes through the code. */
struct tracker {
	struct pms_cfi cfi;
	bool described;	       /* if not, cfi.cfa is a guess from the prologue */
	uint32_t stack_copies; /* places that it has kept the stack pointer in */
	bool link_reused;      /* the link register has been given other work */
};

static unsigned walk(struct pms_reader *reader, struct subject *subject, uint64_t start,
		     uint64_t size, int depth);

void pms_reader_init(struct pms_reader *reader, const struct pms_object *object)
{
	const Elf64_Rela *relocation;
	size_t position = 0;

	reader->object = object;
	while ((relocation = pms_dynamic_next(&object->dynamic, &position)))
		if (ELF64_R_SYM(relocation->r_info) && reader->slot_count < PMS_BODY_SLOTS &&
		    pms_special_needs_real_caller(pms_dynamic_name(&object->dynamic, relocation)))
			reader->slots[reader->slot_count++] = relocation->r_offset;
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

static void guess_frame(struct pms_cfa *cfa, const struct pms_insn *insn)
{
	if (cfa->reg == PMS_ARCH_DWARF_SP)
		cfa->offset += insn->grows;
	if (insn->sets_frame)
		cfa->reg = PMS_ARCH_DWARF_FP;
}

static unsigned stack_traits(struct tracker *tracker, uint64_t address, const struct pms_insn *insn)
{
	struct pms_cfa *cfa = &tracker->cfi.cfa;
	unsigned traits = 0;
	bool from_sp;

	if (tracker->described)
		pms_cfi_advance(&tracker->cfi, address);
	from_sp = !cfa->computed && cfa->reg == PMS_ARCH_DWARF_SP;
	/* What is left of an array of variable length saves the stack pointer, and restores it. */
	if (insn->sets_stack && from_sp && !(insn->stack_source & tracker->stack_copies))
		traits |= SWITCHES_STACKS;
	/* A function that realigns its stack keeps a copy just above its frame pointer. */
	if (cfa->computed ? insn->touches == PMS_BASE_FP && insn->offset == PMS_ARCH_ENTRY_CFA
			  : insn->touches == (from_sp ? PMS_BASE_SP : PMS_BASE_FP) &&
				    (from_sp || cfa->reg == PMS_ARCH_DWARF_FP) &&
				    insn->offset + PMS_ARCH_ENTRY_CFA == cfa->offset)
		traits |= READS_RETURN_ADDRESS;
	if (!tracker->described)
		guess_frame(cfa, insn);
	return traits;
}

static unsigned link_traits(struct tracker *tracker, const struct pms_insn *insn)
{
	bool reads = insn->strips_link || (insn->reads_link && !tracker->link_reused);

	tracker->link_reused |= insn->reuses_link;
	return reads ? READS_RETURN_ADDRESS : 0;
}

static unsigned slot_traits(const struct pms_reader *reader, uint64_t slot)
{
	for (size_t i = 0; i < reader->slot_count; i++)
		if (reader->slots[i] == slot)
			return JUMPS_TO_SPECIAL;
	return 0;
}

/* The GOT entry that the code at `address` jumps through at once, as in a PLT; or else 0. */
static uint64_t forwarded_slot(const struct pms_image *image, uint64_t address)
{
	struct pms_insn insn = {0};
	uint64_t slot = 0;

	for (int i = 0; i < FORWARDER_LENGTH && insn.flow == PMS_FLOW_NEXT; i++) {
		struct pms_bytes code = pms_image_code(image, address += insn.length);

		if (!pms_arch_decode(code.data, code.size, address, &insn) || insn.touches ||
		    insn.sets_stack || insn.reads_link || (slot && insn.data))
			return 0;
		slot |= insn.data;
	}
	return insn.flow == PMS_FLOW_JUMP && insn.indirect ? slot : 0;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_TAIL_CALLS bounds it. */
static unsigned traits_of_other(struct pms_reader *reader, uint64_t address, int depth)
{
	const struct pms_object *object = reader->object;
	uint64_t slot = forwarded_slot(&object->image, address), size;
	__typeof__(&reader->memo[0]) memo;
	struct pms_cfi cfi;
	unsigned traits;

	if (slot)
		return slot_traits(reader, slot);
	if (depth == MOST_TAIL_CALLS)
		return 0;
	if (pms_cfi_find(&cfi, &object->image, address)) {
		address = cfi.start;
		size = cfi.size;
	} else {
		size = pms_body_size(object, address);
	}
	memo = &reader->memo[pms_hash(address) % PMS_BODY_MEMO];
	if (memo->address == address)
		return memo->traits;
	*memo = (__typeof__(*memo)){address, 0};
	traits = walk(reader, NULL, address, size, depth + 1);
	*memo = (__typeof__(*memo)){address, traits};
	return traits;
}

/* A cold part belongs to its function: a branch from there to the entry is a loop, not a call. */
static unsigned traits_of_jump(struct pms_reader *reader, struct subject *subject, uint64_t to,
			       int depth)
{
	const struct pms_symbol *symbol;
	uint64_t start, after;

	if (subject && pms_within(to, subject->target->address, subject->size))
		return 0;
	if (subject && depth == 0) {
		pms_object_neighbours(reader->object, to, &start, &after);
		symbol = pms_object_symbol_at(reader->object, start);
		if (symbol && start == subject->cold_part)
			return 0;
		if (symbol && pms_name_is_cold(symbol->name)) {
			subject->cold_part = start;
			return walk(reader, subject, start, pms_body_size(reader->object, start),
				    1);
		}
	}
	return traits_of_other(reader, to, depth);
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

static bool is_a_case(const struct pms_image *image, const struct subject *subject,
		      uint64_t address)
{
	struct pms_cfi cfi;

	if (pms_within(address, subject->target->address, subject->size + 1))
		return true;
	/* The cold part of a stripped function: it begins with a frame already set up. */
	return pms_cfi_find(&cfi, image, address) &&
	       (cfi.start == subject->cold_part ||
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

/* With no origin, a table holds addresses, which may be relocated by now. */
static void check_table(const struct pms_image *image, const struct subject *subject,
			struct pms_table table)
{
	struct pms_bytes bytes = pms_image_bytes(image, table.address);
	size_t most = table.count ? table.count : MOST_CASES;

	for (size_t i = 0; i < subject->operand_count && !table.count; i++)
		if (subject->operands[i] > table.address)
			bytes.size = PMS_MIN(bytes.size, subject->operands[i] - table.address);
	for (size_t i = 0; i < PMS_MIN(bytes.size / table.width, most); i++) {
		uint64_t to = case_at(&table, bytes.data + i * table.width);

		if (!table.origin && !is_a_case(image, subject, to))
			to -= image->base;
		if (!is_a_case(image, subject, to))
			break;
		if (is_in_patch(subject->target, to) ||
		    (table.origin && to == subject->target->address))
			forbid_inline(subject->target, "a jump table leads into its first bytes");
	}
}

static void check_tables(const struct pms_image *image, struct subject *subject)
{
	for (size_t i = 0; i < subject->operand_count; i++) {
		uint64_t at = subject->operands[i];

		check_table(image, subject,
			    (struct pms_table){.address = at,
					       .origin = at,
					       .width = 4,
					       .scale = 1,
					       .is_signed = true});
		check_table(image, subject,
			    (struct pms_table){.address = at, .width = 8, .scale = 1});
	}
	subject->operand_count = 0;
}

static void check_own(const struct pms_image *image, struct subject *subject,
		      const struct pms_insn *insn)
{
	struct pms_target *target = subject->target;

	if (is_in_patch(target, insn->target) || is_in_patch(target, insn->data))
		forbid_inline(target, "it branches into its own first bytes");
	else if (insn->target == target->address && insn->flow != PMS_FLOW_CALL)
		forbid_inline(target,
			      "it loops back to its entry, and each turn would count as a call");
	target->keeps_frame_pointer |= insn->sets_frame;
	subject->jumps_indirectly |= insn->flow == PMS_FLOW_JUMP && insn->indirect;
	if (subject->operand_count == MOST_OPERANDS)
		check_tables(image, subject);
	if (insn->data)
		subject->operands[subject->operand_count++] = insn->data;
}

static unsigned walk(struct pms_reader *reader, struct subject *subject, uint64_t start,
		     uint64_t size, int depth)
{
	const struct pms_image *image = &reader->object->image;
	struct pms_bytes code = pms_image_code(image, start);
	struct tracker tracker;
	struct pms_table table;
	struct pms_insn insn;
	unsigned traits = 0, loaded = 0;

	tracker.link_reused = false;
	tracker.stack_copies = 0;
	tracker.described = pms_cfi_find(&tracker.cfi, image, start);
	if (!tracker.described)
		tracker.cfi.cfa =
			(struct pms_cfa){.reg = PMS_ARCH_DWARF_SP, .offset = PMS_ARCH_ENTRY_CFA};
	size = PMS_MIN(size, code.size);

	for (uint64_t at = 0; at < size; at += insn.length) {
		if (!pms_arch_decode(code.data + at, code.size - at, start + at, &insn)) {
			if (subject)
				forbid_inline(subject->target,
					      "it holds bytes that are not instructions");
			break;
		}
		tracker.stack_copies = (tracker.stack_copies & ~insn.loads) | insn.stack_copy;
		if (insn.touches || insn.sets_stack || !tracker.described)
			traits |= stack_traits(&tracker, start + at, &insn);
		traits |= link_traits(&tracker, &insn);
		if (subject)
			check_own(image, subject, &insn);
		/* A GOT entry may be loaded first, and jumped through later. */
		if (insn.data && insn.flow != PMS_FLOW_CALL)
			loaded |= slot_traits(reader, insn.data);
		if (insn.flow != PMS_FLOW_JUMP && insn.flow != PMS_FLOW_BRANCH)
			continue;
		if (insn.indirect)
			traits |= loaded;
		else if (!pms_within(insn.target, start, size))
			traits |= traits_of_jump(reader, subject, insn.target, depth);
		if (insn.indirect && subject &&
		    pms_arch_find_table(code.data, at, start + at, &table))
			check_table(image, subject, table);
	}
	return traits;
}
/* NOLINTEND(misc-no-recursion) */

void pms_body_inspect(struct pms_reader *reader, struct pms_target *target, uint64_t size)
{
	struct subject subject;
	unsigned traits;

	memset(&subject, 0, offsetof(struct subject, operands));
	subject.target = target;
	subject.size = size;
	subject.operand_count = 0;
	traits = walk(reader, &subject, target->address, size, 0);
	if (subject.jumps_indirectly)
		check_tables(&reader->object->image, &subject);

	if (target->entry_only)
		return;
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
