/*
 * An order is a list of items that the tool has told a running process to hook or unhook. It is
 * carried out on the modules that are loaded, and kept for those that are loaded later.
 *
 * These functions create hooks and mark them as removed; edits.h then changes the patches. They
 * need the module lock, and say what goes wrong.
 */
#pragma once

#include "modules/module.h"

/*
 * Returns the parsed items, or NULL on failure. `options` has the detail and call paths for all of
 * them. With `must_match`, items that match nothing and await no module are a failure.
 */
const struct pms_selectors *pms_orders_hook(uint64_t id, const char *items,
					    const struct pms_options *options, bool must_match);
/*
 * Returns how many functions of that order are hooked. It explains, and counts in *refused, those
 * that were asked for by name and are not; or if none is hooked, all.
 */
unsigned pms_orders_conclude(uint64_t id, unsigned *refused);
/* Removes the hooks that it added, and brings back those that it replaced. */
void pms_orders_undo(uint64_t id);

/* These return how many hooks they removed. */
unsigned pms_orders_unhook(const char *items);
unsigned pms_orders_unhook_all(void);

/* Call this when the settings have changed, so that no hook made under the old ones is reused. */
void pms_orders_renew(void);

/* Whether a module that is loaded now could get hooks. */
bool pms_orders_any(void);
/* Whether PMSHIM_SYMBOLS still applies to new modules. */
bool pms_orders_include_start_up(void);
/* Carries out every order on a new module. */
void pms_orders_replay(struct pms_module *module);
