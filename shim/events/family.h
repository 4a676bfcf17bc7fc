/* The families of CPUs that a bundle can have its own events for. */
#pragma once

#include "rt/base.h"

#define PMS_FAMILIES 14
#define PMS_EVERY_FAMILY ((1U << PMS_FAMILIES) - 1)
#define PMS_FAMILY_GENERIC (PMS_FAMILIES - 1)

struct pms_family {
	const char *name;
	const char *server;	      /* the server family whose core it shares, or NULL */
	const char *parts;	      /* its CPU models, in words */
	const char *const *forced_by; /* globs for the values of LIBPFM_FORCE_PMU that select it */
};

extern const struct pms_family pms_families[PMS_FAMILIES];

/* The index in pms_families of this CPU's family, or of the one that LIBPFM_FORCE_PMU names. */
unsigned pms_family_here(char **environment);
/* The bit mask of the named family and of the client families with its core; 0 if unknown. */
uint32_t pms_family_mask(const char *name);
