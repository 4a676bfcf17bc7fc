#include "unwind/walk.h"

#include <string.h>

#include "unwind/rules.h"
#include "unwind/sites.h"
#include "unwind/stubs.h"

#define FIRST_RULES 128
#define MOST_RULES 2048

struct pms_walker {
	struct pms_rule *rules;
	unsigned rule_count, misses;
	struct pms_part parts[PMS_FRAMES_MAX + 1];
	unsigned count;
	struct pms_cfi scratch;
};

/* Once it has missed as often as it has entries, the cache gives way to a larger one. */
static PMS_NOINLINE void grow_cache(struct pms_walker *walker, struct pms_pool *pool)
{
	unsigned count = walker->rule_count ? 4 * walker->rule_count : FIRST_RULES;
	struct pms_rule *rules =
		count <= MOST_RULES ? PMS_POOL_NEW(pool, struct pms_rule, count) : NULL;

	walker->misses = 0;
	if (!rules)
		return;
	walker->rules = rules;
	pms_barrier();
	walker->rule_count = count;
}

static bool have_walker(struct pms_walker **walker, struct pms_pool *pool)
{
	if (!*walker)
		*walker = PMS_POOL_NEW(pool, struct pms_walker, 1);
	if (*walker && (*walker)->misses >= (*walker)->rule_count)
		grow_cache(*walker, pool);
	return *walker && (*walker)->rule_count;
}

static struct pms_position caller_of(const struct pms_regs *regs)
{
	return (struct pms_position){.pc = pms_regs_return_address(regs),
				     .sp = pms_regs_frame(regs) + PMS_ARCH_ENTRY_CFA,
				     .fp = pms_regs_frame_pointer(regs)};
}

/* First moves a position in a stub or a relay to the function that it stands for. */
PMS_INLINE const struct pms_rule *rule_for(struct pms_walker *walker, struct pms_position *at)
{
	uintptr_t original = at->interrupted ? pms_stubs_original(at->pc) : 0, key;
	struct pms_rule *rule;

	at->pc = original ? original : pms_site_behind_relay(at->pc);
	key = ~(2 * at->pc + at->interrupted);
	rule = &walker->rules[pms_hash(at->pc) & (walker->rule_count - 1)];
	if (rule->key != key) {
		walker->misses++;
		/* A handler may leave this by a jump, so the key is the last to change. */
		rule->key = 0;
		pms_barrier();
		*rule = pms_rule_find(at, &walker->scratch);
		pms_barrier();
		rule->key = key;
	}
	return rule;
}

PMS_INLINE void add_part(struct pms_walker *walker, uint8_t kind, uintptr_t function)
{
	if (walker->count == PMS_FRAMES_MAX)
		kind = PMS_PART_MORE_FRAMES;
	if (walker->count <= PMS_FRAMES_MAX)
		walker->parts[walker->count++] = (struct pms_part){
			.value = kind == PMS_PART_FRAME ? function : kind, .kind = kind};
}

/* The library's own frames are left out, and those of the vDSO are shown as one. */
static void add_frame(struct pms_walker *walker, const struct pms_rule *rule)
{
	if (rule->means == PMS_BY_SIGNAL_FRAME)
		add_part(walker, PMS_PART_SIGNAL, 0);
	else if (rule->owner == PMS_IN_PROGRAM || rule->owner == PMS_IN_NO_MODULE)
		add_part(walker, PMS_PART_FRAME, rule->function);
	else if (rule->owner == PMS_IN_VDSO &&
		 (!walker->count || walker->parts[walker->count - 1].kind != PMS_PART_VDSO))
		add_part(walker, PMS_PART_VDSO, 0);
}

static bool is_at(const struct pms_position *at, struct pms_walk_end end)
{
	return end.return_address && (at->pc ^ end.return_address) < PMS_THUNK_SIZE;
}

/* Adds the parts for one frame, and moves to the next. False when the walk is over. */
static bool visit(struct pms_walker *walker, struct pms_position *at, struct pms_walk_end end)
{
	const struct pms_rule *rule = rule_for(walker, at);
	bool was_below_end = at->sp <= end.frame && rule->means != PMS_BY_SIGNAL_FRAME;
	enum pms_unwind step = pms_rule_step(rule, at, &walker->scratch);
	bool missed_end = was_below_end && at->sp > end.frame + PMS_ARCH_ENTRY_CFA;

	/* This frame is the open call itself, which has a row of its own. */
	if (step == PMS_UNWIND_DONE && is_at(at, end) && rule->means != PMS_BY_SIGNAL_FRAME)
		return false;
	/* A signal arrived in the probe that is about to close that call. */
	if (rule->owner == PMS_IN_LIBRARY && was_below_end &&
	    at->sp == end.frame + PMS_ARCH_ENTRY_CFA)
		return false;
	add_frame(walker, rule);
	if (step == PMS_UNWIND_UNSURE || step == PMS_UNWIND_FAILED || missed_end)
		add_part(walker, PMS_PART_CUT, 0);
	return (step == PMS_UNWIND_DONE || step == PMS_UNWIND_UNSURE) && !missed_end;
}

struct pms_frames pms_walk(struct pms_walker **walker, struct pms_pool *pool,
			   const struct pms_regs *regs, struct pms_walk_end end)
{
	struct pms_position at = caller_of(regs);

	if (!have_walker(walker, pool))
		return (struct pms_frames){0};
	(*walker)->count = 0;
	while (!is_at(&at, end) && (*walker)->count <= PMS_FRAMES_MAX) {
		/* The thunk of a call that is no longer open, as after a switch of stacks. */
		if (pms_site_is_in_thunk(at.pc) && !at.interrupted)
			at.pc = pms_site_of(at.pc);
		if ((!at.pc && !at.interrupted) || !visit(*walker, &at, end))
			break;
	}
	return (struct pms_frames){(*walker)->parts, (*walker)->count};
}

bool pms_walk_reaches(struct pms_walker **walker, struct pms_pool *pool,
		      const struct pms_regs *regs, uintptr_t frame)
{
	struct pms_position at = caller_of(regs);

	while (!pms_site_is_in_thunk(at.pc)) {
		const struct pms_rule *rule =
			have_walker(walker, pool) ? rule_for(*walker, &at) : NULL;

		if (!rule || at.sp > frame || rule->means != PMS_BY_TABLE ||
		    pms_rule_step(rule, &at, &(*walker)->scratch) != PMS_UNWIND_DONE)
			return false;
	}
	return at.sp == frame + PMS_ARCH_ENTRY_CFA;
}

void pms_walk_forget(struct pms_walker *walker)
{
	if (!walker || !walker->rule_count)
		return;
	memset(walker->rules, 0, walker->rule_count * sizeof(*walker->rules));
	walker->misses = 0;
}
