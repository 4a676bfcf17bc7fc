/* The events that the kernel itself names, as `perf list` spells them. */
#pragma once

#include "events/events.h"
#include "rt/text.h"

struct pms_generic {
	const char *name;
	uint32_t type, config;
};

/* Hardware and software events. Synonyms follow the usual name. It ends with a NULL name. */
extern const struct pms_generic pms_generics[];

/* Sets the type and config of those or a cache event, and gives the name perf's letter case. */
bool pms_generic_encode(struct pms_event_code *code, char *name);
/* Appends the name of a cache event. False when `index` is past the last. */
bool pms_generic_cache_name(struct pms_text *name, unsigned index);
