#include "patch/patch.h"

#include <string.h>
#include <sys/mman.h>

#include "rt/sys.h"
#include "segment/process.h"

#define WRITABLE (PROT_READ | PROT_WRITE)

/*
 * What one mprotect() covers: all of a read-only segment, or the part of RELRO that the patches
 * span. The kernel never merges a mapping that has been writable with one that has not, and
 * libunwind 1.x finds no names in a segment that /proc/self/maps shows in pieces.
 */
struct pms_transaction_range {
	struct pms_transaction_range *next;
	const Elf64_Phdr *segment;
	uintptr_t low, high;
	int protection; /* that the loader gave it */
	bool writable;	/* at this moment */
};

struct pms_transaction_step {
	struct pms_transaction_step *next;
	struct pms_patch *patch;
};

void pms_patch_init(struct pms_patch *patch, enum pms_patch_kind kind, const struct pms_edit *edit)
{
	*patch = (struct pms_patch){
		.at = edit->at, .size = edit->size, .kind = kind, .state = PMS_PATCH_REVERTED};
	memcpy(patch->original, (const void *)edit->at, edit->size);
	memcpy(patch->replacement, edit->bytes, edit->size);
}

static const uint8_t *bytes_in(const struct pms_patch *patch, enum pms_patch_state state)
{
	return state == PMS_PATCH_APPLIED ? patch->replacement : patch->original;
}

bool pms_patch_matches_memory(const struct pms_patch *patch)
{
	return memcmp((const void *)patch->at, bytes_in(patch, patch->state), patch->size) == 0;
}

void pms_transaction_begin(struct pms_transaction *transaction, enum pms_patch_state goal,
			   struct pms_pool *scratch)
{
	*transaction = (struct pms_transaction){.goal = goal, .scratch = scratch};
}

/* The loader makes only the whole pages of the RELRO segment read-only. */
static bool is_in_relro(const struct pms_image *image, uint64_t address)
{
	const Elf64_Phdr *relro = pms_image_segment(image, PT_GNU_RELRO);

	return relro && address >= pms_round_down(relro->p_vaddr, pms_page_size) &&
	       address < pms_round_down(relro->p_vaddr + relro->p_memsz, pms_page_size);
}

/* Code keeps any extra protection that its property note asks for, such as arm64's BTI. */
static int read_only_protection(const struct pms_image *image, const Elf64_Phdr *segment)
{
	struct pms_bytes properties;

	if (segment->p_flags & PF_W || !(segment->p_flags & PF_X))
		return PROT_READ;
	properties = pms_image_note(image, "GNU", NT_GNU_PROPERTY_TYPE_0);
	return PROT_READ | PROT_EXEC | pms_arch_code_protection(properties.data, properties.size);
}

/* Extends the segment's range over the patch. False when memory runs out. */
static bool cover(struct pms_transaction *transaction, const struct pms_image *image,
		  const Elf64_Phdr *segment, const struct pms_patch *patch)
{
	struct pms_transaction_range *range = transaction->ranges;

	while (range && range->segment != segment)
		range = range->next;
	if (!range) {
		range = PMS_POOL_NEW(transaction->scratch, struct pms_transaction_range, 1);
		if (!range)
			return false;
		*range = (struct pms_transaction_range){
			.next = transaction->ranges,
			.segment = segment,
			.low = UINTPTR_MAX,
			.protection = read_only_protection(image, segment),
		};
		transaction->ranges = range;
	}
	if (segment->p_flags & PF_W) {
		range->low = PMS_MIN(range->low, patch->at);
		range->high = PMS_MAX(range->high, patch->at + patch->size);
	} else {
		range->low = image->base + segment->p_vaddr;
		range->high = range->low + segment->p_memsz;
	}
	return true;
}

static int add_step(struct pms_transaction *transaction, const struct pms_image *image,
		    struct pms_patch *patch)
{
	uint64_t address = patch->at - image->base;
	const Elf64_Phdr *segment = pms_image_segment_at(image, address);
	struct pms_transaction_step *step;

	if (!segment || address - segment->p_vaddr + patch->size > segment->p_memsz)
		return -EFAULT;
	step = PMS_POOL_NEW(transaction->scratch, struct pms_transaction_step, 1);
	if (!step)
		return -ENOMEM;
	*step = (struct pms_transaction_step){.next = transaction->steps, .patch = patch};
	if ((!(segment->p_flags & PF_W) || is_in_relro(image, address)) &&
	    !cover(transaction, image, segment, patch))
		return -ENOMEM;
	transaction->steps = step;
	return 0;
}

void pms_transaction_add(struct pms_transaction *transaction, const struct pms_image *image,
			 struct pms_patch *patch)
{
	if (!transaction->error && patch->state != transaction->goal)
		transaction->error = add_step(transaction, image, patch);
}

/* A stub holds a copy of the original instructions, so a patch fits no other code. */
static bool any_code_is_stale(const struct pms_transaction *transaction)
{
	for (const struct pms_transaction_step *step = transaction->steps; step; step = step->next)
		if (step->patch->kind == PMS_PATCH_CODE && !pms_patch_matches_memory(step->patch))
			return true;
	return false;
}

/* Tries every range, even after a failure. Returns 0 or the first error. */
static int set_writable(const struct pms_transaction *transaction, bool writable)
{
	int first_error = 0;

	for (struct pms_transaction_range *range = transaction->ranges; range;
	     range = range->next) {
		int error = pms_sys_protect(range->low, range->high - range->low,
					    writable ? WRITABLE : range->protection);

		if (!error)
			range->writable = writable;
		else if (!first_error && (writable || range->writable))
			first_error = error;
	}
	return first_error;
}

/* A patch that no range covers is in memory that is always writable. */
static bool is_writable(const struct pms_transaction *transaction, const struct pms_patch *patch)
{
	const struct pms_transaction_range *range = transaction->ranges;

	while (range && !pms_within(patch->at, range->low, range->high - range->low))
		range = range->next;
	return !range || range->writable;
}

/* Atomic, because other threads may be calling through the entry, or binding it. */
static void write_got_entry(struct pms_patch *patch, enum pms_patch_state state, bool rolling_back)
{
	uintptr_t *entry = (uintptr_t *)patch->at, from, to;

	memcpy(&from, bytes_in(patch, patch->state), sizeof(from));
	memcpy(&to, bytes_in(patch, state), sizeof(to));
	if (state == PMS_PATCH_APPLIED && !rolling_back) {
		from = __atomic_exchange_n(entry, to, __ATOMIC_ACQ_REL);
		memcpy(patch->original, &from, sizeof(from));
	} else {
		__atomic_compare_exchange_n(entry, &from, to, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_RELAXED);
	}
}

/* Brings each patch to `state`. False if one had to be left, because it is not writable. */
static bool write_patches(const struct pms_transaction *transaction, enum pms_patch_state state)
{
	bool complete = true;

	for (const struct pms_transaction_step *step = transaction->steps; step;
	     step = step->next) {
		struct pms_patch *patch = step->patch;

		if (patch->state == state)
			continue;
		if (!is_writable(transaction, patch)) {
			complete = false;
			continue;
		}
		if (patch->kind == PMS_PATCH_GOT_ENTRY) {
			write_got_entry(patch, state, state != transaction->goal);
		} else {
			memcpy((void *)patch->at, bytes_in(patch, state), patch->size);
			pms_arch_code_written(patch->at, patch->size);
		}
		patch->state = state;
	}
	return complete;
}

/* Restores the patches' bytes, after some of the ranges may have been made read-only again. */
static bool restore_bytes(const struct pms_transaction *transaction)
{
	set_writable(transaction, true); /* write_patches() notices a failure */
	return write_patches(transaction, transaction->goal == PMS_PATCH_APPLIED
						  ? PMS_PATCH_REVERTED
						  : PMS_PATCH_APPLIED);
}

int pms_transaction_commit(struct pms_transaction *transaction)
{
	bool restored = true;
	int error;

	if (transaction->error)
		return transaction->error;
	if (any_code_is_stale(transaction))
		return -ESTALE;
	error = set_writable(transaction, true);
	if (!error) {
		write_patches(transaction, transaction->goal);
		error = set_writable(transaction, false);
		if (!error)
			return 0;
		restored = restore_bytes(transaction);
	}
	if (set_writable(transaction, false) == 0 && restored)
		return error;
	pms_warn(
		"patching: a module could not be restored after mprotect failed (%s), so the program may crash; allow mprotect, or leave that module unhooked",
		pms_error_text(error));
	return -ENOTRECOVERABLE;
}
