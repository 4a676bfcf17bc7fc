/*
 * This reads the unwind tables without libunwind, whose 1.x keeps a pipe among the program's
 * descriptors, reads and writes whatever later has those numbers, and crashes on signed return
 * addresses.
 */
#include "unwind/walk.h"

#include <string.h>

#include "elf/cfi.h"
#include "unwind/images.h"
#include "unwind/peek.h"
#include "unwind/sites.h"

#define RULES 2048

/* How to unwind the frame that a return address (`site`) lies in. */
struct rule {
	uintptr_t site, function;
	struct pms_cfa cfa;
	bool is_last;
};

struct pms_walker {
	struct rule rules[RULES];
	struct pms_part frames[PMS_FRAMES_MAX + 1];
	struct pms_cfi cfi; /* too large for the stack */
};

/* A frame: the return address into it, and its stack and frame pointers. */
struct position {
	uint64_t site, sp, fp;
};

static const struct rule *rule_for(struct pms_walker *walker, uintptr_t site)
{
	struct rule *rule = &walker->rules[pms_hash(site) % RULES];
	struct pms_image image;

	if (rule->site == site)
		return rule;
	*rule = (struct rule){.function = site, .is_last = true};
	if (pms_images_find(site - 1, &image) &&
	    pms_cfi_find(&walker->cfi, &image, site - 1 - image.base))
		*rule = (struct rule){0, image.base + walker->cfi.start, walker->cfi.cfa,
				      walker->cfi.signal_frame};
	pms_barrier();
	rule->site = site;
	return rule;
}

/* Reads a register that the frame saved for its caller. */
static bool recover(const struct position *at, uint64_t cfa, struct pms_saved saved,
		    uint64_t *value)
{
	if (saved.base == PMS_SAVED_NOWHERE || saved.base == PMS_SAVED_UNKNOWN)
		return false;
	return !pms_peek((saved.base == PMS_SAVED_FROM_CFA ? cfa : at->fp) + saved.offset,
			 sizeof(*value), value, true);
}

/* Moves to the caller's frame. False at the end of the stack, or if the rule cannot be followed. */
static bool step(struct position *at, const struct pms_cfa *rule)
{
	struct position next = *at;
	bool from_sp = !rule->computed && rule->reg == PMS_ARCH_DWARF_SP;

	if (rule->computed ? !rule->loaded : !from_sp && rule->reg != PMS_ARCH_DWARF_FP)
		return false;
	next.sp = (from_sp ? at->sp : at->fp) + rule->offset;
	if ((rule->loaded && pms_peek(next.sp, sizeof(next.sp), &next.sp, true)) ||
	    next.sp <= at->sp || !recover(at, next.sp, rule->link, &next.site))
		return false;
	if (rule->fp.base != PMS_SAVED_NOWHERE && !recover(at, next.sp, rule->fp, &next.fp))
		next.fp = 0;
	next.site = pms_arch_plain_address(next.site);
	*at = next;
	return at->site;
}

/*
 * If `site` is in a relay (see struct pms_relay), returns the return address that the call had
 * before it was moved.
 */
static uintptr_t behind_relay(uintptr_t site)
{
	size_t offset = site - (uintptr_t)pms_arch_relay_code;
	uintptr_t real = offset < sizeof(pms_arch_relay_code)
				 ? pms_relays[offset / PMS_THUNK_SIZE % PMS_RELAYS].site
				 : 0;

	return real ? real : site;
}

static unsigned collect_frames(struct pms_walker *walker, struct position at)
{
	unsigned count = 0;

	for (bool goes_on = !pms_site_is_in_thunk(at.site); goes_on; count++) {
		const struct rule *rule = rule_for(walker, behind_relay(at.site));

		goes_on = !rule->is_last && step(&at, &rule->cfa);
		/* This frame is the measured call itself, which has a row of its own. */
		if (pms_site_is_in_thunk(at.site))
			break;
		walker->frames[count] =
			(struct pms_part){.value = rule->function, .kind = PMS_PART_FRAME};
		if (count == PMS_FRAMES_MAX) {
			walker->frames[count] = (struct pms_part){.kind = PMS_PART_MORE_FRAMES};
			goes_on = false;
		}
	}
	return count;
}

struct pms_frames pms_walk(struct pms_walker **walker, struct pms_pool *pool,
			   const struct pms_regs *regs)
{
	struct position caller = {pms_regs_return_address(regs),
				  pms_regs_frame(regs) + PMS_ARCH_ENTRY_CFA,
				  pms_regs_frame_pointer(regs)};

	if (!*walker)
		*walker = PMS_POOL_NEW(pool, struct pms_walker, 1);
	if (!*walker)
		return (struct pms_frames){0};
	return (struct pms_frames){(*walker)->frames, collect_frames(*walker, caller)};
}

void pms_walk_forget(struct pms_walker *walker)
{
	if (walker)
		memset(walker->rules, 0, sizeof(walker->rules));
}

bool pms_walk_reaches(struct pms_walker **walker, struct pms_pool *pool,
		      const struct pms_regs *regs, uintptr_t frame)
{
	struct position at = {pms_regs_return_address(regs),
			      pms_regs_frame(regs) + PMS_ARCH_ENTRY_CFA,
			      pms_regs_frame_pointer(regs)};

	if (!*walker)
		*walker = PMS_POOL_NEW(pool, struct pms_walker, 1);
	while (*walker && !pms_site_is_in_thunk(at.site)) {
		const struct rule *rule = rule_for(*walker, behind_relay(at.site));

		if (at.sp > frame || rule->is_last || !step(&at, &rule->cfa))
			return false;
	}
	return at.sp == frame + PMS_ARCH_ENTRY_CFA;
}
