/* PMSHIM_CALLGRAPH=full: the unhooked frames between an entry and the nearest measured call. */
#pragma once

#include "elf/image.h"
#include "stats/keys.h"

/* Context: hot path, paused. Adds them to the label, innermost first. */
void pms_walk_to_top(struct pms_thread *thread, const struct pms_regs *regs,
		     struct pms_keys *label);
/* A module may have been unloaded. */
void pms_walk_forget(struct pms_thread *thread);

/* For the layer that knows the modules: the loaded one that holds an address, or NULL. No lock. */
extern PMS_HIDDEN const struct pms_image *(*pms_walk_image_at)(uintptr_t address);
