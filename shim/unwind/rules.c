#include "unwind/rules.h"

#include <string.h>

#include "unwind/images.h"
#include "unwind/peek.h"
#include "unwind/sites.h"
#include "unwind/stubs.h"

#define LARGEST_FRAME PMS_MIB /* that a frame pointer is trusted across */
#define CALL_MAX 8	      /* bytes that pms_arch_follows_call() reads */

PMS_INLINE bool read_word(uintptr_t address, uint64_t *value)
{
	return !pms_peek(address, sizeof(*value), value, true);
}

static bool is_signal_return(const struct pms_image *image, uintptr_t pc)
{
	struct pms_bytes code = pms_image_code(image, pc - image->base);
	uint64_t words[2] = {0};

	if (code.size)
		memcpy(words, code.data, PMS_MIN(code.size, sizeof(words)));
	return pms_arch_is_signal_return(words);
}

static bool follows_call(const struct pms_image *image, uintptr_t site, uintptr_t *callee)
{
	return pms_image_code(image, site - CALL_MAX - image->base).size >= CALL_MAX &&
	       pms_arch_follows_call(site, callee);
}

/* Whether a patch lies just before `site`, and so may have replaced the call. */
static bool follows_patch(const struct pms_image *image, uintptr_t site)
{
	for (uintptr_t at = site - PMS_ARCH_PATCH_MAX - CALL_MAX; at < site; at++) {
		struct pms_bytes code = pms_image_code(image, at - image->base);
		uintptr_t target = pms_arch_patch_target(code.data, code.size);

		if (target && pms_stubs_original(target) == at)
			return true;
	}
	return false;
}

static bool starts_function(const struct pms_image *image, uintptr_t address,
			    struct pms_cfi *scratch)
{
	return pms_cfi_find(scratch, image, address - image->base) &&
	       image->base + scratch->start == address;
}

struct pms_rule pms_rule_find(const struct pms_position *at, struct pms_cfi *scratch)
{
	/* A call may be its function's last instruction. */
	uintptr_t inside = at->pc - !at->interrupted, callee;
	struct pms_rule rule = {
		.function = inside, .means = PMS_BY_FRAME_POINTER, .owner = PMS_IN_NO_MODULE};
	struct pms_image image;

	if (!pms_images_find(inside, &image))
		return rule;
	rule.owner = pms_images_is_vdso(&image) ? PMS_IN_VDSO
		     : pms_image_segment_at(&image, (uintptr_t)pms_arch_thunks - image.base)
			     ? PMS_IN_LIBRARY
			     : PMS_IN_PROGRAM;
	if (is_signal_return(&image, at->pc)) {
		rule.means = PMS_BY_SIGNAL_FRAME;
	} else if (!at->interrupted && !follows_call(&image, at->pc, &callee) &&
		   starts_function(&image, at->pc, scratch)) {
		/* makecontext() gives a coroutine such a return address. */
		rule.function = at->pc;
		rule.means = PMS_BY_NOTHING;
	} else if (pms_cfi_find(scratch, &image, inside - image.base)) {
		rule.function = image.base + scratch->start;
		rule.cfa = scratch->cfa;
		rule.means =
			rule.cfa.link.base == PMS_SAVED_UNDEFINED ? PMS_BY_NOTHING : PMS_BY_TABLE;
	}
	return rule;
}

/* Reads a register that the frame saved for its caller. */
PMS_INLINE bool recover(const struct pms_position *at, uint64_t cfa, struct pms_saved saved,
			uint64_t *value)
{
	return (saved.base == PMS_SAVED_FROM_CFA || saved.base == PMS_SAVED_FROM_FP) &&
	       read_word((saved.base == PMS_SAVED_FROM_CFA ? cfa : at->fp) + saved.offset, value);
}

static bool find_cfa(const struct pms_position *at, const struct pms_cfa *rule, uint64_t *cfa)
{
	if (rule->computed && rule->plt_pushed_at) {
		*cfa = at->sp + (at->pc % 16 >= rule->plt_pushed_at ? 16 : 8);
		return true;
	}
	if (rule->computed)
		return rule->loaded && read_word(at->fp + rule->offset, cfa);
	if (rule->reg == PMS_ARCH_DWARF_FP) {
		*cfa = at->fp + rule->offset;
		return true;
	}
	if (rule->reg != PMS_ARCH_DWARF_SP)
		return false;
	/* A function that keeps a frame pointer has it point to where it saved its caller's. */
	*cfa = at->sp_is_bound ? at->fp - rule->fp.offset : at->sp + rule->offset;
	return !at->sp_is_bound || rule->fp.base == PMS_SAVED_FROM_CFA;
}

static enum pms_unwind step_by_table(struct pms_position *at, const struct pms_cfa *rule)
{
	/* Only a function that was interrupted can be without a frame, or have its link unsaved. */
	bool is_leaf = at->interrupted && rule->link.base == PMS_SAVED_NOWHERE;
	uint64_t cfa, pc = at->link, fp = at->fp;

	if (!find_cfa(at, rule, &cfa) || cfa + is_leaf <= at->sp ||
	    !(is_leaf || recover(at, cfa, rule->link, &pc)))
		return PMS_UNWIND_FAILED;
	if (rule->fp.base != PMS_SAVED_NOWHERE && !recover(at, cfa, rule->fp, &fp))
		fp = 0;
	pc = pms_arch_plain_address(pc);
	if (!pc)
		return PMS_UNWIND_LAST;
	*at = (struct pms_position){.pc = pc, .sp = cfa, .fp = fp};
	return PMS_UNWIND_DONE;
}

static PMS_NOINLINE enum pms_unwind step_by_signal_frame(struct pms_position *at)
{
	struct pms_signal_frame saved = pms_arch_signal_frame(at->sp);
	struct pms_position next = {.interrupted = true};

	if (at->sp_is_bound || !read_word(saved.pc, &next.pc) || !read_word(saved.sp, &next.sp) ||
	    !read_word(saved.fp, &next.fp) || (saved.link && !read_word(saved.link, &next.link)))
		return PMS_UNWIND_FAILED;
	*at = next;
	return PMS_UNWIND_DONE;
}

/*
 * Judges a return address that was found through the frame pointer. A function that keeps none may
 * have anything in that register, or may have left there the frame pointer of a function above it.
 */
static enum pms_unwind judge_return_address(const struct pms_rule *rule, uintptr_t site,
					    struct pms_cfi *scratch)
{
	struct pms_image image;
	uintptr_t callee;

	if (pms_site_is_in_thunk(site))
		site = pms_site_of(site);
	if (!pms_images_find(site - 1, &image))
		return rule->owner == PMS_IN_NO_MODULE ? PMS_UNWIND_DONE : PMS_UNWIND_FAILED;
	if (is_signal_return(&image, site))
		return PMS_UNWIND_DONE;
	if (!follows_call(&image, site, &callee))
		return follows_patch(&image, site) ? PMS_UNWIND_DONE : PMS_UNWIND_FAILED;
	/* What was called from there has unwind tables, so it is not this function. */
	return callee && starts_function(&image, callee, scratch) ? PMS_UNWIND_UNSURE
								  : PMS_UNWIND_DONE;
}

static PMS_NOINLINE enum pms_unwind
step_by_frame_pointer(struct pms_position *at, const struct pms_rule *rule, struct pms_cfi *scratch)
{
	/* Where a call pushes no return address, the frame record can be anywhere in its frame. */
	struct pms_position next = {.sp = at->fp + 2 * sizeof(uint64_t),
				    .sp_is_bound = PMS_ARCH_ENTRY_CFA == 0};
	enum pms_unwind result;

	if (at->fp % sizeof(uint64_t) || at->fp - at->sp > LARGEST_FRAME)
		return PMS_UNWIND_FAILED;
	/* This may be no address on the stack, so the cache of readable pages is not enough. */
	if ((next.sp - 1) / PMS_PEEK_PAGE != at->sp / PMS_PEEK_PAGE && pms_peek_ask(next.sp - 1))
		return PMS_UNWIND_FAILED;
	if (!read_word(at->fp, &next.fp) || !read_word(at->fp + sizeof(uint64_t), &next.pc))
		return PMS_UNWIND_FAILED;
	next.pc = pms_arch_plain_address(next.pc);
	result = next.pc ? judge_return_address(rule, next.pc, scratch) : PMS_UNWIND_FAILED;
	if (result == PMS_UNWIND_FAILED)
		return result;
	/* A signal may have arrived before the function had set up its frame. */
	if (at->interrupted)
		result = PMS_UNWIND_UNSURE;
	*at = next;
	return result;
}

enum pms_unwind pms_rule_step(const struct pms_rule *rule, struct pms_position *at,
			      struct pms_cfi *scratch)
{
	if (pms_likely(rule->means == PMS_BY_TABLE))
		return step_by_table(at, &rule->cfa);
	if (rule->means == PMS_BY_NOTHING)
		return PMS_UNWIND_LAST;
	return rule->means == PMS_BY_SIGNAL_FRAME ? step_by_signal_frame(at)
						  : step_by_frame_pointer(at, rule, scratch);
}
