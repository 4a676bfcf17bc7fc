/* The families of CPUs that a bundle can have its own events for. */
#pragma once

#include "rt/base.h"

#define PMS_FAMILIES 12
#define PMS_EVERY_FAMILY ((1U << PMS_FAMILIES) - 1)
#define PMS_FAMILY_GENERIC (PMS_FAMILIES - 1)

struct pms_family {
	const char *name;
	const char *server; /* of a client part: the family with the same core */
	const char *parts;
	const char *const *forced_by; /* globs over libpfm4's names of PMUs */
};

extern const struct pms_family pms_families[PMS_FAMILIES];

/* The index of this CPU's, or of the one that LIBPFM_FORCE_PMU names. */
unsigned pms_family_here(char **environment);
/* A bit for the family of this name, and for its client parts. 0 if there is none. */
uint32_t pms_family_mask(const char *name);
