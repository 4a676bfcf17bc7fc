/* One module (the program or a shared library), and the list of them. Needs the module lock. */
#pragma once

#include "modules/hook.h"
#include "plan/select.h"
#include "unwind/images.h"

enum pms_module_stage {
	PMS_MODULE_UNLOADED,
	PMS_MODULE_NEW,	    /* mapped, and not yet searched for functions */
	PMS_MODULE_PLANNED, /* its own functions have their hooks */
	PMS_MODULE_BOUND,   /* its imports lead to the GOT hooks too */
};

/* Never freed. When the same file is loaded again it gets the same one, and so keeps its rows. */
struct pms_module {
	struct pms_module *next;
	enum pms_module_stage stage;
	const char *path;
	struct pms_module_names names;
	uint64_t identity; /* a hash of the file's inode, size and time of change */
	uint32_t id;	   /* of its record, counted from 1; 0 until it has one */

	struct pms_module_hook *hooks; /* sorted by address */
	size_t hook_count;

	/* The rest describes the copy that is loaded now. */
	struct pms_object object;
	struct pms_object callee_names; /* its files, kept mapped to name addresses in it */
	struct pms_mapping_record *mapping;
	struct pms_listed_image listing; /* for the stack walker */
	uintptr_t low, high;
	bool initial;	      /* it was loaded with the program */
	bool internal;	      /* it is this library or its decoder, and is never hooked */
	bool may_run;	      /* another thread could be in it, so its code cannot be patched */
	bool relocated;	      /* the loader has finished relocating it */
	bool still_listed;    /* the current scan has found it in the loader's list */
	int loaded_by;	      /* the id of the thread */
	unsigned scan_number; /* of the scan that found it: the same for modules of one dlopen */

	size_t got_count; /* how many of its hooks go through the GOT */
	/* Every change to this module: for its own functions, and for its imports of others'. */
	struct pms_patch_set patches;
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
