/*
 * stats/ holds what a thread has measured, and knows nothing of how readings are taken.
 *
 * A scope is what a row is about. Each thread has one row for a scope, or one for each of its keys
 * and call paths (rows.h). A call that has begun is on the thread's stack of open calls (calls.h),
 * and is added to its row when it returns (credit.h).
 */
#pragma once

#include "config/options.h"
#include "segment/records.h"

#define PMS_NO_SLOT UINT32_MAX
/* No record lies at this offset, so the cache never has a row for it. */
#define PMS_NO_HOOK 1

/* The options of a scope with at most one integer key, in the form that a keyed probe needs. */
struct pms_quick_key {
	uint64_t key_mask;   /* the bits of the key, or 0 if there is none */
	uint64_t key_sign;   /* its sign bit, or 0 if it is unsigned */
	uint64_t seed;	     /* pms_index_seed(), for a row without a parent */
	pms_ref hook;	     /* as in the scope's rows */
	pms_ref parent_mask; /* all ones if rows are told apart by their parent, or else 0 */
	uint8_t key_argument, items_argument;
	uint8_t load_count;
	struct pms_quick_load {
		int32_t offset;
		uint8_t size;
		bool is_for_items;
	} loads[2 * PMS_LOADS_MAX];
};

/* Never freed, and never changed once it is in use. With as=, several have the same rows. */
struct pms_scope {
	struct pms_quick_key quick;
	struct pms_hook_record *record;
	pms_ref record_ref; /* of the record that its rows belong to: that one, or a shared one */
	uint32_t slot;	    /* the index of its only row in a thread's slots, or PMS_NO_SLOT */
	bool follows_paths;
	struct pms_options options;
};

/* The options that a scope would have: these, with what the settings add to every scope. */
struct pms_options pms_scope_options(const struct pms_options *options);
/* Context: setup, with the module lock. `record_ref` names the scope's record in the arena. */
void pms_scope_init(struct pms_scope *scope, const struct pms_options *options, pms_ref record_ref);
/* Before the scope is used: makes its rows those of another record. */
void pms_scope_share(struct pms_scope *scope, pms_ref record_ref);
