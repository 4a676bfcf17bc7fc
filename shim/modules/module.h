/* A loaded module and its hooks. All of this is under the module lock. */
#pragma once

#include "patch/code.h"
#include "plan/select.h"
#include "probe/probe.h"

/* A hook, with what is needed to install it. Sorted by address within a module. */
struct pms_module_hook {
	uint64_t address;
	struct pms_hook hook;
	bool by_got, is_ifunc;
	/* Places in the banks, counted from 1, which it keeps when its module is loaded again. */
	uint16_t got_stub, relay;
	const char *not_inline, *entry_only;
	struct pms_selector *selector;
};

enum pms_module_stage { PMS_MODULE_UNLOADED, PMS_MODULE_NEW, PMS_MODULE_PLANNED, PMS_MODULE_BOUND };

struct pms_module {
	struct pms_module *next;
	enum pms_module_stage stage;
	const char *path;
	struct pms_module_names names;
	uint64_t identity; /* tells a file that is loaded again from another at the same path */
	uint32_t id;	   /* of its record, counted from 1; 0 until it has one */

	struct pms_object object;
	struct pms_object callee_names; /* its files, kept mapped for callee= */
	struct pms_mapping_record *mapping;
	uintptr_t low, high;
	bool initial;	/* loaded with the program */
	bool ours;	/* there for the library's sake, and never touched */
	bool may_run;	/* another thread could be in it */
	bool relocated; /* by the loader */
	bool seen;	/* in the latest look at the loader's list */
	int loaded_by;	/* the thread */
	unsigned batch; /* the same for modules of one dlopen */

	struct pms_module_hook *hooks;
	size_t hook_count, got_count;
	struct pms_region stubs, pointers;
	/* One change that was made. If it is gone, so is this copy of the module. */
	struct pms_patch witness;
};

/* In the loader's order, with the unloaded ones among them. */
extern PMS_HIDDEN struct pms_module *pms_modules;
/* For what lasts as long as the process. */
extern PMS_HIDDEN struct pms_pool pms_module_pool;

#define PMS_LOADED(module) ((module)->stage != PMS_MODULE_UNLOADED)

/* The loaded module that holds an address, or NULL. */
struct pms_module *pms_module_at(uintptr_t address);
/* The hook at an address as in the file, or NULL. */
struct pms_module_hook *pms_module_hook_at(const struct pms_module *module, uint64_t address);
