#include "probe/trials.h"

#include "probe/probe.h"
#include "segment/process.h"
#include "stats/calls.h"
#include "unwind/sites.h"

enum target {
	/* Each has a probe. Those before KEYED are plain probes, and the rest are keyed. */
	DRIVER,
	HOOKED,
	COUNTED,
	LONG_RETURNING,
	DETAILED,
	SLOWLY_RETURNING,
	TAIL_CALLER,
	STORING,   /* writes to the word that its argument points to */
	SCATTERED, /* and two more: the same as HOOKED, each with a body of its own */
	KEYED = SCATTERED + 3,
	LOADING,
	COUNTED_BY_KEY,
	NOT_CACHED,
	HOOKED_TARGETS,

	EMPTY = HOOKED_TARGETS,
	WITH_NOPS,
	JUMPING,
};
_Static_assert(HOOKED_TARGETS == PMS_CALIBRATION_TARGETS && KEYED == PMS_CALIBRATION_PLAIN_TARGETS,
	       "calibration.S has an entry for each");

static const struct {
	enum target first, second;
	bool measures_leaf, has_no_driver;
} trials[PMS_TRIALS] = {
	[PMS_TRIAL_ONE_READ] = {EMPTY, STORING, true, true},
	[PMS_TRIAL_REREAD] = {EMPTY, STORING, true, true},
	[PMS_TRIAL_UNHOOKED] = {EMPTY, EMPTY, false, false},
	[PMS_TRIAL_NOPS] = {EMPTY, WITH_NOPS, false, false},
	[PMS_TRIAL_JUMP] = {EMPTY, JUMPING, false, false},
	[PMS_TRIAL_USUAL] = {EMPTY, HOOKED, true, false},
	[PMS_TRIAL_COUNTED] = {EMPTY, COUNTED, false, false},
	[PMS_TRIAL_COUNTED_BY_KEY] = {EMPTY, COUNTED_BY_KEY, false, false},
	[PMS_TRIAL_KEYED] = {EMPTY, KEYED, true, false},
	[PMS_TRIAL_LOAD] = {EMPTY, LOADING, true, false},
	[PMS_TRIAL_RECHECK] = {COUNTED, HOOKED, true, false},
	[PMS_TRIAL_LONG_RETURN] = {EMPTY, LONG_RETURNING, true, false},
	[PMS_TRIAL_DETAIL] = {EMPTY, DETAILED, true, false},
	[PMS_TRIAL_SLOW_ENTRY] = {EMPTY, NOT_CACHED, true, false},
	[PMS_TRIAL_SLOW_RETURN] = {EMPTY, SLOWLY_RETURNING, true, false},
	[PMS_TRIAL_TAIL_CALL] = {EMPTY, TAIL_CALLER, true, false},
	[PMS_TRIAL_RANDOM_ORDER] = {EMPTY, HOOKED, true, true},
};

static struct pms_scope scopes[HOOKED_TARGETS];
static struct pms_probe probes[HOOKED_TARGETS];

static uintptr_t code_of(enum target target)
{
	if (target < HOOKED_TARGETS)
		return (uintptr_t)pms_calibration_entries[target];
	return (uintptr_t)(target == EMPTY	 ? pms_calibration_bodies[0]
			   : target == WITH_NOPS ? pms_calibration_longer
						 : pms_calibration_jumping);
}

static void define(enum target target, uint32_t slot, uintptr_t body)
{
	union pms_call_traits traits = {.flags = target == DETAILED ? PMS_CALL_HAS_DETAIL : 0};

	if (pms_settings.sample > 1)
		traits.flags |= PMS_CALL_IS_SAMPLED;
	/* Without items this changes no figure, but the return is a long one. */
	traits.items_spare_bits = target == LONG_RETURNING;
	/* The return of a call on a signal stack is always a slow one. */
	if (target == SLOWLY_RETURNING)
		traits.marks = PMS_MARK_ON_SIGNAL_STACK;
	scopes[target].slot = slot;
	probes[target] =
		(struct pms_probe){.resume = body,
				   .slot = slot,
				   .measured_slot = slot,
				   .call_traits = traits.any,
				   .scope = &scopes[target],
				   .kind = target < KEYED ? PMS_PROBE_PLAIN : PMS_PROBE_KEYED,
				   .keeps_frame_pointer = target == DRIVER};
	pms_calibration_probes[target] = &probes[target];
}

void pms_trials_init(void)
{
	for (enum target target = HOOKED; target < HOOKED_TARGETS; target++)
		define(target, PMS_TRIAL_LEAF, code_of(EMPTY));
	for (unsigned i = 0; i < KEYED - SCATTERED; i++)
		probes[SCATTERED + i].resume = (uintptr_t)pms_calibration_bodies[1 + i];
	define(DRIVER, PMS_TRIAL_DRIVER, (uintptr_t)pms_calibration_driver);
	define(TAIL_CALLER, PMS_TRIAL_TAIL_CALLER, code_of(HOOKED));
	define(STORING, PMS_TRIAL_LEAF, (uintptr_t)pms_calibration_storing);
	define(COUNTED, PMS_TRIAL_COUNTED_SLOT, code_of(EMPTY));
	define(COUNTED_BY_KEY, PMS_NO_SLOT, code_of(EMPTY));
	probes[COUNTED].measured_slot = probes[COUNTED_BY_KEY].measured_slot = PMS_NO_SLOT;
	scopes[LOADING].quick.load_count = 1;
	scopes[LOADING].quick.loads[0].size = sizeof(uint32_t);
	/* No row has this identity, so the cache never finds one. */
	scopes[NOT_CACHED].quick.hook = 1;
	probes[NOT_CACHED].kind = PMS_PROBE_GENERAL;
	/* The driver's call sites are the first to be claimed, so each is at its home. */
	pms_site_claim((uintptr_t)pms_calibration_first_site);
	pms_site_claim((uintptr_t)pms_calibration_second_site);
}

void pms_trials_run(enum pms_trial trial, unsigned rounds, uint32_t *page_locks, uint64_t *random)
{
	__typeof__(&pms_calibration_driver) driver = trials[trial].has_no_driver
							     ? pms_calibration_driver
							     : (__typeof__(driver))code_of(DRIVER);
	uint32_t *argument = trial == PMS_TRIAL_REREAD ? page_locks : (uint32_t *)random;

	if (trial != PMS_TRIAL_RANDOM_ORDER)
		driver(code_of(trials[trial].first), code_of(trials[trial].second), rounds,
		       argument);
	for (unsigned i = 0; trial == PMS_TRIAL_RANDOM_ORDER && i < rounds; i++) {
		unsigned choice = (*random = pms_random_after(*random)) >> 62;

		driver(code_of(EMPTY), code_of(choice ? SCATTERED + choice - 1 : HOOKED), 1,
		       argument);
	}
}

uint64_t pms_trials_calls(enum pms_trial trial, unsigned rounds, enum pms_trial_row row)
{
	if (row == PMS_TRIAL_DRIVER)
		return !trials[trial].has_no_driver;
	if (row == PMS_TRIAL_LEAF ? trials[trial].measures_leaf : trial == PMS_TRIAL_TAIL_CALL)
		return rounds;
	return 0;
}

int64_t pms_trials_reread_cost(const struct pms_trial_results *results)
{
	return results->self[PMS_TRIAL_REREAD][PMS_TRIAL_LEAF] -
	       results->self[PMS_TRIAL_ONE_READ][PMS_TRIAL_LEAF];
}

/* What the driver spent in one trial beyond another. */
static int64_t beyond(const struct pms_trial_results *results, enum pms_trial trial,
		      enum pms_trial other)
{
	return results->self[trial][PMS_TRIAL_DRIVER] - results->self[other][PMS_TRIAL_DRIVER];
}

/*
 * An empty function is a landing pad, which costs a plain instruction, and a return, which costs a
 * jump. A hooked target runs a second landing pad, and lacks the jump back that a real stub has.
 */
void pms_trials_solve(const struct pms_trial_results *results, unsigned column, unsigned columns,
		      struct pms_costs *costs)
{
	int64_t leaf = results->self[PMS_TRIAL_USUAL][PMS_TRIAL_LEAF];
	int64_t disorder = results->self[PMS_TRIAL_RANDOM_ORDER][PMS_TRIAL_LEAF] - leaf;
	int64_t counted = beyond(results, PMS_TRIAL_COUNTED, PMS_TRIAL_UNHOOKED);
	int64_t by_key = beyond(results, PMS_TRIAL_COUNTED_BY_KEY, PMS_TRIAL_UNHOOKED);
	int64_t of[PMS_COSTS], plain, jump;

	plain = beyond(results, PMS_TRIAL_NOPS, PMS_TRIAL_UNHOOKED) / PMS_CALIBRATION_NOPS;
	of[PMS_COST_PLAIN] = plain = PMS_MAX(plain, 0);
	jump = beyond(results, PMS_TRIAL_JUMP, PMS_TRIAL_UNHOOKED) - plain;
	of[PMS_COST_JUMP] = jump = PMS_MAX(jump, 0);
	of[PMS_COST_INNER] = leaf - plain - jump;
	of[PMS_COST_OUTER] = beyond(results, PMS_TRIAL_USUAL, PMS_TRIAL_UNHOOKED) + jump;
	of[PMS_COST_COUNTED] = PMS_MAX(counted - plain + jump, 0);
	of[PMS_COST_COUNTED_BY_KEY] = PMS_MAX(by_key - plain + jump, 0);
	of[PMS_COST_KEYED] = beyond(results, PMS_TRIAL_KEYED, PMS_TRIAL_USUAL);
	of[PMS_COST_LOAD] = beyond(results, PMS_TRIAL_LOAD, PMS_TRIAL_KEYED);
	of[PMS_COST_SECOND_PLACE] = (int64_t)PMS_ARCH_SECOND_PLACE_PLAIN(columns) * plain +
				    (int64_t)PMS_ARCH_SECOND_PLACE_JUMPS(columns) * jump;
	of[PMS_COST_RECHECK] = beyond(results, PMS_TRIAL_RECHECK, PMS_TRIAL_USUAL) - counted;
	of[PMS_COST_LONG_RETURN] = beyond(results, PMS_TRIAL_LONG_RETURN, PMS_TRIAL_USUAL);
	of[PMS_COST_DETAIL] = beyond(results, PMS_TRIAL_DETAIL, PMS_TRIAL_LONG_RETURN);
	of[PMS_COST_REREAD] = pms_trials_reread_cost(results);
	of[PMS_COST_SLOW_ENTRY] = beyond(results, PMS_TRIAL_SLOW_ENTRY, PMS_TRIAL_KEYED);
	of[PMS_COST_SLOW_RETURN] = beyond(results, PMS_TRIAL_SLOW_RETURN, PMS_TRIAL_USUAL);
	of[PMS_COST_TAIL_RETURN] = beyond(results, PMS_TRIAL_TAIL_CALL, PMS_TRIAL_LONG_RETURN);
	of[PMS_COST_TAIL_ENTRY] = results->self[PMS_TRIAL_TAIL_CALL][PMS_TRIAL_TAIL_CALLER] -
				  plain - of[PMS_COST_INNER] - of[PMS_COST_OUTER] -
				  of[PMS_COST_RECHECK] - of[PMS_COST_SECOND_PLACE];
	/* What varies at all varies more in a program, whose caches are colder. */
	of[PMS_COST_NOISE] = PMS_MAX(disorder, -disorder) + results->spread;
	if (of[PMS_COST_NOISE] || column == 0)
		of[PMS_COST_NOISE] = PMS_MAX(of[PMS_COST_NOISE], of[PMS_COST_INNER] / 4);
	for (unsigned cost = 0; cost < PMS_COSTS; cost++)
		costs->of[cost][column] = of[cost];
}
