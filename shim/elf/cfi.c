#include "elf/cfi.h"

#include <string.h>

#include "arch/arch.h"

enum { PE_UDATA4 = 0x03, PE_SDATA4 = 0x0b, PE_DATA_RELATIVE = 0x30 };

enum { OP_LOAD = 0x06, OP_LITERAL = 0x30, OP_REGISTER_PLUS = 0x70 };

enum {
	CFA_ADVANCE = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_ADVANCE1 = 0x02,
	CFA_ADVANCE2,
	CFA_ADVANCE4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER,
	CFA_RECALL,
	CFA_DEFINE,
	CFA_DEFINE_REGISTER,
	CFA_DEFINE_OFFSET,
	CFA_DEFINE_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_SIGNED,
	CFA_DEFINE_SIGNED,
	CFA_DEFINE_OFFSET_SIGNED,
	CFA_VALUE_OFFSET,
	CFA_VALUE_OFFSET_SIGNED,
	CFA_VALUE_EXPRESSION,
	CFA_ARGUMENTS_SIZE = 0x2e,
};

/* .eh_frame_hdr's sorted table, whose entries are relative to `base`. */
struct index {
	const int32_t (*entries)[2];
	size_t count;
	uint64_t base;
};

/* These functions consume bytes from the front of `in`, and return zeros once it is empty. */
static struct pms_bytes take(struct pms_bytes *in, uint64_t size)
{
	struct pms_bytes taken = {in->data, PMS_MIN(size, in->size)};

	if (taken.size)
		*in = (struct pms_bytes){in->data + taken.size, in->size - taken.size};
	return taken;
}

static uint64_t take_fixed(struct pms_bytes *in, size_t size)
{
	struct pms_bytes bytes = take(in, size);
	uint64_t value = 0;

	while (bytes.size--)
		value = value << 8 | bytes.data[bytes.size];
	return value;
}

static uint64_t take_leb(struct pms_bytes *in, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = take_fixed(in, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

static uint64_t take_pointer(struct pms_bytes *in, uint8_t encoding)
{
	static const uint8_t sizes[8] = {8, 0, 2, 4, 8};
	size_t size = sizes[encoding & 7];

	return size ? take_fixed(in, size) : take_leb(in, false);
}

static struct index read_index(const struct pms_image *image)
{
	const Elf64_Phdr *segment = pms_image_segment(image, PT_GNU_EH_FRAME);
	const uint32_t *header =
		segment ? PMS_IMAGE_ARRAY(image, segment->p_vaddr, uint32_t, 3) : NULL;
	const uint8_t *bytes = (const uint8_t *)header;

	/* Only the encoding that every linker uses is supported. */
	if (!header || bytes[0] != 1 || (bytes[1] & 7) != PE_UDATA4 || bytes[2] != PE_UDATA4 ||
	    bytes[3] != (PE_DATA_RELATIVE | PE_SDATA4) ||
	    !PMS_IMAGE_ARRAY(image, segment->p_vaddr, uint32_t, 3 + 2 * (size_t)header[2]))
		return (struct index){0};
	return (struct index){(const int32_t(*)[2])(header + 3), header[2], segment->p_vaddr};
}

/* How many entries start at or before `address`. */
static size_t rank(const struct index *index, uint64_t address)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index->base + index->entries[middle][0] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void pms_cfi_neighbours(const struct pms_image *image, uint64_t address, uint64_t *before,
			uint64_t *after)
{
	struct index index = read_index(image);
	size_t next = rank(&index, address);

	*before = 0;
	*after = UINT64_MAX;
	if (index.entries && next)
		*before = index.base + index.entries[next - 1][0];
	if (index.entries && next < index.count)
		*after = index.base + index.entries[next][0];
}

/* Reads a DWARF expression's leading "frame pointer plus offset", as in a realigned stack. */
static bool take_from_fp(struct pms_bytes *expression, int64_t *offset)
{
	bool matches = take_fixed(expression, 1) == OP_REGISTER_PLUS + PMS_ARCH_DWARF_FP;

	*offset = (int64_t)take_leb(expression, true);
	return matches;
}

/* Linkers give x86-64's PLT the rule rsp + 8 + ((rip & 15) >= N) * 8. Returns N, or 0. */
static uint8_t plt_pushed_at(struct pms_bytes expression)
{
	uint64_t before = take_fixed(&expression, 6), literal = take_fixed(&expression, 1);

	return before == 0x1a3f00800877 && take_fixed(&expression, 5) == 0x2224332a
		       ? (literal - OP_LITERAL) % 16
		       : 0;
}

static int64_t take_factored(struct pms_cfi *cfi, bool is_signed)
{
	return (int64_t)(take_leb(&cfi->program, is_signed) * (uint64_t)cfi->data_alignment);
}

static void run_register_rule(struct pms_cfi *cfi, uint8_t operation, uint64_t reg)
{
	struct pms_bytes *in = &cfi->program, expression;
	struct pms_saved saved = {PMS_SAVED_UNKNOWN, 0};
	bool as_at_entry = operation == CFA_RESTORE_EXTENDED;
	int64_t offset;

	switch (operation) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_SIGNED:
		offset = take_factored(cfi, operation == CFA_OFFSET_SIGNED);
		saved = (struct pms_saved){PMS_SAVED_FROM_CFA, (int32_t)offset};
		as_at_entry = offset == -PMS_ARCH_ENTRY_CFA;
		break;
	case CFA_REGISTER:
	case CFA_VALUE_OFFSET:
	case CFA_VALUE_OFFSET_SIGNED:
		take_leb(in, false);
		break;
	case CFA_EXPRESSION:
	case CFA_VALUE_EXPRESSION:
		expression = take(in, take_leb(in, false));
		if (operation == CFA_EXPRESSION && take_from_fp(&expression, &offset) &&
		    !expression.size)
			saved = (struct pms_saved){PMS_SAVED_FROM_FP, (int32_t)offset};
		break;
	case CFA_RESTORE_EXTENDED:
	case CFA_SAME_VALUE:
		saved.base = PMS_SAVED_NOWHERE;
		break;
	case CFA_UNDEFINED:
		saved.base = PMS_SAVED_UNDEFINED;
		break;
	default:
		break;
	}
	if (reg == cfi->return_register) {
		cfi->cfa.return_address_moved = !as_at_entry;
		cfi->cfa.link = saved;
	} else if (reg == PMS_ARCH_DWARF_FP) {
		cfi->cfa.fp = saved;
	}
}

static void run_frame_rule(struct pms_cfi *cfi, uint8_t operation)
{
	struct pms_bytes *in = &cfi->program;
	struct pms_cfa *cfa = &cfi->cfa;

	if (operation == CFA_DEFINE_EXPRESSION) {
		struct pms_bytes expression = take(in, take_leb(in, false));
		int64_t offset;

		cfa->computed = true;
		cfa->plt_pushed_at = plt_pushed_at(expression);
		cfa->loaded =
			take_from_fp(&expression, &offset) && take_fixed(&expression, 2) == OP_LOAD;
		if (cfa->loaded)
			cfa->offset = offset;
		return;
	}
	if (operation != CFA_DEFINE_OFFSET && operation != CFA_DEFINE_OFFSET_SIGNED) {
		cfa->reg = take_leb(in, false);
		cfa->computed = cfa->loaded = false;
	}
	if (operation == CFA_DEFINE || operation == CFA_DEFINE_OFFSET)
		cfa->offset = (int64_t)take_leb(in, false);
	else if (operation != CFA_DEFINE_REGISTER)
		cfa->offset = take_factored(cfi, true);
}

/* Runs one instruction, and returns by how much it moves the location. */
static uint64_t step(struct pms_cfi *cfi)
{
	struct pms_bytes *in = &cfi->program;
	uint8_t operation = take_fixed(in, 1), operand = operation & 0x3f;

	switch (operation < CFA_ADVANCE ? operation : operation & 0xc0) {
	case CFA_ADVANCE:
		return operand;
	case CFA_ADVANCE1:
	case CFA_ADVANCE2:
	case CFA_ADVANCE4:
		return take_fixed(in, 1U << (operation - CFA_ADVANCE1));
	case CFA_OFFSET:
		run_register_rule(cfi, CFA_OFFSET_EXTENDED, operand);
		break;
	case CFA_RESTORE:
		run_register_rule(cfi, CFA_RESTORE_EXTENDED, operand);
		break;
	case CFA_OFFSET_EXTENDED ... CFA_REGISTER:
	case CFA_EXPRESSION ... CFA_OFFSET_SIGNED:
	case CFA_VALUE_OFFSET ... CFA_VALUE_EXPRESSION:
		run_register_rule(cfi, operation, take_leb(in, false));
		break;
	case CFA_DEFINE ... CFA_DEFINE_EXPRESSION:
	case CFA_DEFINE_SIGNED ... CFA_DEFINE_OFFSET_SIGNED:
		run_frame_rule(cfi, operation);
		break;
	case CFA_REMEMBER:
		cfi->saved[cfi->depth++ % PMS_CFI_SAVED_ROWS] = cfi->cfa;
		break;
	case CFA_RECALL:
		cfi->cfa = cfi->saved[--cfi->depth % PMS_CFI_SAVED_ROWS];
		break;
	case CFA_ARGUMENTS_SIZE:
		take_leb(in, false);
		break;
	default:
		break;
	}
	return 0;
}

void pms_cfi_advance(struct pms_cfi *cfi, uint64_t address)
{
	while (cfi->program.size && cfi->location <= address)
		cfi->location += step(cfi) * cfi->code_alignment;
}

static struct pms_bytes read_record(const struct pms_image *image, uint64_t address)
{
	struct pms_bytes rest = pms_image_bytes(image, address);

	return take(&rest, take_fixed(&rest, 4));
}

/* Reads a CIE and runs its instructions. Returns whether its FDEs have augmentation data. */
static bool read_common(struct pms_cfi *cfi, struct pms_bytes in, uint8_t *encoding)
{
	uint8_t version = take_fixed(&in, 5) >> 32;
	struct pms_bytes letters = in, extra = {0};
	bool has_extra = letters.size && letters.data[0] == 'z';

	while (take_fixed(&in, 1))
		;
	cfi->code_alignment = take_leb(&in, false);
	cfi->data_alignment = (int64_t)take_leb(&in, true);
	cfi->return_register = version == 1 ? take_fixed(&in, 1) : take_leb(&in, false);
	if (has_extra)
		extra = take(&in, take_leb(&in, false));
	for (uint64_t letter; (letter = take_fixed(&letters, 1));) {
		if (letter == 'R')
			*encoding = take_fixed(&extra, 1);
		else if (letter == 'P')
			take_pointer(&extra, take_fixed(&extra, 1));
		else if (letter == 'L')
			take(&extra, 1);
		cfi->signal_frame |= letter == 'S';
	}
	cfi->program = in;
	pms_cfi_advance(cfi, UINT64_MAX);
	return has_extra;
}

bool pms_cfi_find(struct pms_cfi *cfi, const struct pms_image *image, uint64_t address)
{
	struct index index = read_index(image);
	size_t next = rank(&index, address);
	uint8_t encoding = 0;
	struct pms_bytes in;
	uint64_t entry;
	bool has_extra;

	if (!next)
		return false;
	*cfi = (struct pms_cfi){.start = index.base + index.entries[next - 1][0]};
	entry = index.base + index.entries[next - 1][1];
	in = read_record(image, entry);
	has_extra = read_common(cfi, read_record(image, entry + 4 - take_fixed(&in, 4)), &encoding);

	take_pointer(&in, encoding);
	cfi->size = take_pointer(&in, encoding);
	if (has_extra)
		take(&in, take_leb(&in, false));
	cfi->program = in;
	cfi->location = cfi->start;
	if (!pms_within(address, cfi->start, cfi->size))
		return false;
	pms_cfi_advance(cfi, address);
	return true;
}
