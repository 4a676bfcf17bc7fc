/*
 * Follows the unwind tables itself. libunwind 1.x keeps a pipe among the program's descriptors,
 * reads and writes whatever later has those numbers, and crashes on signed return addresses.
 */
#include "unwind/walk.h"

#include <string.h>

#include "elf/cfi.h"
#include "probe/sites.h"
#include "rt/sys.h"

#define RULES 2048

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

struct position {
	uint64_t site, sp, fp;
};

const struct pms_image *(*pms_walk_image_at)(uintptr_t address);

static const struct rule *rule_for(struct pms_walker *walker, uintptr_t site)
{
	struct rule *rule = &walker->rules[pms_hash(site) % RULES];
	const struct pms_image *image;

	if (rule->site == site)
		return rule;
	image = pms_walk_image_at(site - 1);
	*rule = (struct rule){.function = site, .is_last = true};
	if (image && pms_cfi_find(&walker->cfi, image, site - 1 - image->base))
		*rule = (struct rule){0, image->base + walker->cfi.start, walker->cfi.cfa,
				      walker->cfi.signal_frame};
	pms_barrier();
	rule->site = site;
	return rule;
}

static bool recover(const struct position *at, uint64_t cfa, struct pms_saved saved,
		    uint64_t *value)
{
	if (saved.base == PMS_SAVED_NOWHERE || saved.base == PMS_SAVED_UNKNOWN)
		return false;
	return !pms_peek((saved.base == PMS_SAVED_FROM_CFA ? cfa : at->fp) + saved.offset,
			 sizeof(*value), value, true);
}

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

static uintptr_t behind_relay(uintptr_t site)
{
	size_t offset = site - (uintptr_t)pms_arch_relay_code;
	uintptr_t real = offset < sizeof(pms_arch_relay_code)
				 ? pms_relays[offset / PMS_THUNK_SIZE % PMS_RELAYS].site
				 : 0;

	return real ? real : site;
}

/* A function that returns to a thunk is the measured call, and so no part of the way to it. */
void pms_walk_to_top(struct pms_thread *thread, const struct pms_regs *regs, struct pms_keys *label)
{
	struct position at = {pms_regs_return_address(regs),
			      pms_regs_frame(regs) + PMS_ARCH_ENTRY_CFA,
			      pms_regs_frame_pointer(regs)};
	struct pms_walker *walker = thread->walker;
	unsigned count = 0;

	if (!walker)
		walker = thread->walker = PMS_POOL_NEW(&thread->pool, struct pms_walker, 1);
	for (bool goes_on = walker && !pms_site_thunk_around(at.site); goes_on; count++) {
		const struct rule *rule = rule_for(walker, behind_relay(at.site));

		goes_on = !rule->is_last && step(&at, &rule->cfa);
		if (pms_site_thunk_around(at.site))
			break;
		walker->frames[count] =
			(struct pms_part){.value = rule->function, .kind = PMS_PART_FRAME};
		if (count == PMS_FRAMES_MAX) {
			walker->frames[count] = (struct pms_part){.kind = PMS_PART_MORE_FRAMES};
			goes_on = false;
		}
	}
	if (count)
		pms_keys_add_frames(label, walker->frames, count);
}

void pms_walk_forget(struct pms_thread *thread)
{
	if (thread->walker)
		memset(thread->walker->rules, 0, sizeof(thread->walker->rules));
}
