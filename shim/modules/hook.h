/*
 * A hook: one function of a module, tied to the probe that runs around its calls and to the scope
 * that its rows are about. Its patches are in the module's set, under the probe's address.
 *
 * Context: setup, with the module lock, unless stated. Hooks are never freed.
 */
#pragma once

#include "patch/set.h"
#include "plan/target.h"
#include "probe/probe.h"

/*
 * What to do when a hooked function that ends the program is entered, after the call is counted.
 * They run on the hot path, and may touch no vector register.
 */
struct pms_ending_actions {
	void (*on_exit)(bool is_last); /* true if no other call can follow */
	void (*on_exec)(void);
};

/* See shared.h. */
struct pms_shared_rows {
	struct pms_shared_rows *next;
	const struct pms_options *options; /* of its first function */
	struct pms_hook_record *record;
	pms_ref record_ref;
	unsigned hooks_in;
};

struct pms_module_hook {
	uint64_t address; /* as in the file. It comes first, as the key for pms_rank() */
	struct pms_probe *probe;
	struct pms_scope scope; /* all zeros in a hook that is there only for its probe's action */
	struct pms_shared_rows *shared; /* with as= */
	struct pms_selector *selector;	/* the item that asked for it, or NULL */
	/* Why it cannot be patched inline, and why it is only counted; or NULL. */
	const char *not_inline, *entry_only;
	uint8_t role; /* enum pms_role */
	bool by_got, is_ifunc;
	/* Its numbers in the two banks, or 0. It keeps them when its module is loaded again. */
	uint16_t got_stub, relay;

	/* It has a stub in the copy of its module that is loaded now, or goes through the GOT. */
	bool is_installed;
	bool removed; /* its patches are to be out */

	/* The rest serves the tool's orders: see orders.h and edits.h. */
	bool is_named;	  /* an order asked for it by name, and not by a glob or a preset */
	bool is_outdated; /* the settings have changed since it was made, so it is not used again */
	bool is_patched;  /* only while edits.c looks for the hooks that are in */
	uint64_t added_by, asked_by; /* the orders that put it in, and that last matched it */
	struct pms_module_hook
		*replaced; /* comes back if the order that added this one is undone */
};

/* Call this before any hook is created. It copies `actions`. */
void pms_module_hooks_init(const struct pms_ending_actions *actions);
/* Context: any. Whether libc's _exit() is patched, so that `on_exit` will run in it. */
bool pms_module_hooks_include_exit(void);

/*
 * Fills in a zeroed hook for a planned target, and adds its record, which says "refused" until the
 * hook is confirmed. Needs the arena lock. False when the arena is full.
 */
bool pms_module_hook_create(struct pms_module_hook *hook, const struct pms_target *target,
			    uint32_t module_id);

/* Needs the arena lock. Gives the record its id, and adds it. Returns 0 when the arena is full. */
pms_ref pms_module_hook_add_record(struct pms_hook_record *record);

struct pms_destination pms_module_hook_destination(const struct pms_module_hook *hook);

/* Whether the hook is what a new one for this target would be. */
bool pms_module_hook_fits(const struct pms_module_hook *hook, const struct pms_target *target);
/* Enters in the record whether the hook is in from `when` on, in ns since 1970. */
void pms_module_hook_time(const struct pms_module_hook *hook, bool is_in, uint64_t when);

/* Enters in the record that the hook is in place, inline or through the GOT. */
void pms_module_hook_confirm(struct pms_module_hook *hook, enum pms_method method);
