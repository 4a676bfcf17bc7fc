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

/* Hooks that were created together, sorted by address. */
struct pms_hook_array {
	struct pms_hook_array *next;
	struct pms_module_hook *hooks;
	size_t count;
};

/* Never freed. When the same file is loaded again it gets the same one, and so keeps its rows. */
struct pms_module {
	struct pms_module *next;
	enum pms_module_stage stage;
	const char *path;
	struct pms_module_names names;
	uint64_t identity; /* a hash of the file's inode, size and time of change */
	uint32_t id;	   /* of its record, counted from 1; 0 until it has one */

	/* All its hooks, of which a function has at most one that is not removed. */
	struct pms_hook_array *arrays;
	/* The array that was installed last. */
	struct pms_module_hook *hooks;
	size_t hook_count;
	bool told_replaced;

	/* The rest describes the copy that is loaded now. */
	struct pms_object object;
	struct pms_object callee_names; /* its files, kept mapped to name addresses in it */
	struct pms_mapping_record *mapping;
	struct pms_listed_image listing; /* for the stack walker */
	uintptr_t low, high;
	uint64_t fingerprint; /* a hash of its segments and build id */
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
/* Rises whenever the edits that the tool was given may have become wrong. */
extern PMS_HIDDEN uint64_t pms_module_serial;

#define PMS_EACH_HOOK(module, hook)                                                                \
	for (const struct pms_hook_array *hook##_array = (module)->arrays; hook##_array;           \
	     hook##_array = hook##_array->next)                                                    \
		for (struct pms_module_hook *hook = hook##_array->hooks;                           \
		     hook < hook##_array->hooks + hook##_array->count; hook++)

#define PMS_LOADED(module) ((module)->stage != PMS_MODULE_UNLOADED)

/* The loaded module that holds an address, or NULL. */
struct pms_module *pms_module_at(uintptr_t address);
/* Where the program starts, as in its file; or 0 for a library. */
uint64_t pms_module_entry_point(const struct pms_module *module);
/* For a module that is open. It warns once. */
void pms_module_warn_if_replaced(struct pms_module *module);
void pms_module_warn_out_of_memory(const struct pms_module *module);

/* The hook at an address as in the file, or NULL if there is none or it is removed. */
struct pms_module_hook *pms_module_hook_at(const struct pms_module *module, uint64_t address);
/* A hook that fits the target and is ready to be put in, whether or not it is removed; or NULL. */
struct pms_module_hook *pms_module_find_installed(const struct pms_module *module,
						  const struct pms_target *target);
