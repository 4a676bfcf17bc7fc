/* Remembers what memory could be read, for when a filter forbids asking the kernel. */
#pragma once

#include "rt/base.h"

/* Reads /proc/self/maps. One thread at a time may call it. */
void pms_maps_remember(void);
/* Context: any. Whether the address was readable then, or is in the heap of brk() now. */
bool pms_maps_had(uintptr_t address);
