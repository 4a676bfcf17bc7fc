/*
 * relocate-all FILE: plans a hook for every function of a file, named or not, and checks each stub
 * against a disassembly of its own. Prints how many were moved and refused.
 */
#include <Zydis/Zydis.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "check.h"
#include "elf/cfi.h"
#include "plan/plan.h"

#define STUB_AT 0x40000000
#define RELAY_AT 0x50000000

/* Instructions are compared as text, in which every relative operand is an absolute address. */
struct cursor {
	const uint8_t *code;
	size_t size;
	uint64_t address;
	ZydisDisassembledInstruction last;
};

static const char *next(struct cursor *cursor)
{
	size_t length;

	if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, cursor->address,
						cursor->code, cursor->size, &cursor->last)))
		return NULL;
	length = cursor->last.info.length;
	cursor->code += length;
	cursor->size -= length;
	cursor->address += length;
	return cursor->last.text;
}

static bool next_is(struct cursor *cursor, const char *start, const char *rest)
{
	const char *text = next(cursor);

	return text && strncmp(text, start, strlen(start)) == 0 &&
	       strcmp(text + strlen(start), rest) == 0;
}

static uint64_t first_operand(const struct cursor *cursor)
{
	ZyanU64 address = 0;

	ZydisCalcAbsoluteAddress(&cursor->last.info, cursor->last.operands,
				 cursor->last.runtime_address, &address);
	return address;
}

static bool next_jumps_to(struct cursor *cursor, uint64_t address)
{
	return next(cursor) && cursor->last.info.mnemonic == ZYDIS_MNEMONIC_JMP &&
	       first_operand(cursor) == address;
}

/* The callee must be the same, and must see the return address that it would have seen. */
static bool same_call(const struct cursor *original, struct cursor *moved,
		      const struct pms_stub *stub)
{
	const char *callee = strstr(original->last.text, "call ") + strlen("call ");
	bool indirect = original->last.operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
	uint64_t pushed;

	if (indirect && !(next_is(moved, "push ", callee) && next_is(moved, "pop ", "[rsp-0x10]")))
		return false;
	if (original->address < stub->from + PMS_ARCH_PATCH_MAX)
		return next_jumps_to(moved, RELAY_AT) && stub->relay.site == original->address &&
		       stub->relay.resume == moved->address;
	if (!next(moved) || moved->last.info.mnemonic != ZYDIS_MNEMONIC_CALL ||
	    first_operand(moved) != moved->address + 1 || !next_is(moved, "int3", "") ||
	    !next_is(moved, "lea ", "rsp, [rsp+0x08]") || !next(moved) ||
	    moved->last.info.mnemonic != ZYDIS_MNEMONIC_PUSH || first_operand(moved) - STUB_AT > 32)
		return false;
	memcpy(&pushed, stub->out + (first_operand(moved) - STUB_AT), sizeof(pushed));
	return pushed == original->address &&
	       (indirect ? next_is(moved, "notrack jmp ", "[rsp-0x08]")
			 : next_is(moved, "jmp ", callee));
}

static bool is_equivalent(const struct pms_stub *stub)
{
	struct cursor original = {.code = stub->code, .size = stub->size, .address = stub->from};
	struct cursor moved = {.code = stub->out + (stub->resume - STUB_AT),
			       .size = STUB_AT + stub->length - stub->resume,
			       .address = stub->resume};
	bool goes_on = true;

	while (original.size) {
		const char *text = next(&original);
		ZydisMnemonic mnemonic = original.last.info.mnemonic;

		if (!text || !goes_on)
			return false;
		if (mnemonic == ZYDIS_MNEMONIC_CALL
			    ? !same_call(&original, &moved, stub)
			    : mnemonic != ZYDIS_MNEMONIC_NOP && !next_is(&moved, text, ""))
			return false;
		goes_on = mnemonic != ZYDIS_MNEMONIC_JMP && mnemonic != ZYDIS_MNEMONIC_RET &&
			  mnemonic != ZYDIS_MNEMONIC_UD2 && mnemonic != ZYDIS_MNEMONIC_HLT &&
			  (mnemonic != ZYDIS_MNEMONIC_CALL || stub->relay.site == original.address);
	}
	return (!goes_on ||
		(stub->size >= PMS_ARCH_PATCH_MAX && next_jumps_to(&moved, original.address))) &&
	       moved.size == 0;
}

/* Marks each function's entry and the destination of each branch, by decoding all the code. */
static uint8_t *find_destinations(const struct pms_image *image, const struct pms_targets *targets)
{
	uint64_t low, high;
	uint8_t *marks;

	pms_image_extent(image, &low, &high);
	marks = calloc(high + 16, 1);
	for (size_t i = 0; marks && i < targets->count; i++) {
		struct pms_bytes code = pms_image_code(image, targets->items[i].address);
		struct cursor cursor = {
			.code = code.data, .size = code.size, .address = targets->items[i].address};
		struct pms_cfi cfi;

		if (!pms_cfi_find(&cfi, image, cursor.address))
			continue;
		marks[cursor.address] = 1;
		while (cursor.address < cfi.start + cfi.size && next(&cursor))
			if (cursor.last.info.raw.imm[0].is_relative &&
			    first_operand(&cursor) < high)
				marks[first_operand(&cursor)] = 1;
	}
	return marks;
}

static struct pms_targets every_function(const struct pms_object *object, struct pms_pool *pool)
{
	struct pms_targets targets = {PMS_POOL_NEW(pool, struct pms_target, 1 << 20), 0};
	uint64_t before, address = 0;

	for (;;) {
		pms_object_neighbours(object, address, &before, &address);
		if (address == UINT64_MAX || !targets.items || targets.count == 1 << 20)
			return targets;
		targets.items[targets.count++].address = address;
	}
}

int main(int argc, char **argv)
{
	struct pms_object object = {0};
	struct pms_pool pool = {0};
	struct pms_targets targets;
	uint8_t *destinations;
	size_t moved = 0;

	if (argc != 2 || !pms_elf_open(&object.image, argv[1]))
		errx(2, "usage: relocate-all FILE");
	pms_dynamic_read(&object.dynamic, &object.image);
	pms_object_open(&object, argv[1]);
	pms_object_sort(&object);
	targets = every_function(&object, &pool);
	if (!pms_plan(&object, 0, &targets, &pool) ||
	    !(destinations = find_destinations(&object.image, &targets)))
		errx(2, "out of memory");

	for (const struct pms_target *target = targets.items;
	     target < targets.items + targets.count; target++) {
		uint8_t out[PMS_ARCH_STUB_MAX];
		struct pms_stub stub = {
			.code = pms_image_code(&object.image, target->patch_at).data,
			.size = target->moved,
			.from = target->patch_at,
			.at = STUB_AT,
			.relay_code = RELAY_AT,
			.out = out};

		if (!pms_target_is_inline(target) || pms_arch_build_stub(&stub))
			continue;
		moved++;
		CHECK(is_equivalent(&stub), "%#lx", target->address);
		CHECK(!memchr(destinations + target->address + 1, 1,
			      target->patch_end - target->address - 1),
		      "something leads into the patch of %#lx", target->address);
	}
	printf("%zu %zu\n", moved, targets.count - moved);
	free(destinations);
	return failed_checks != 0;
}
