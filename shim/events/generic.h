/* The events that the kernel itself names, as `perf list` spells them. */
#pragma once

#include "events/event.h"
#include "rt/text.h"

struct pms_generic {
	const char *name;
	uint32_t type, config;
};

/* Hardware and software events. Synonyms follow the usual name. It ends with a NULL name. */
extern const struct pms_generic pms_generics[];

/*
 * If `name` is one of those events or a cache event, sets the code's type and config, rewrites
 * `name` in perf's letter case and returns true.
 */
bool pms_generic_encode(struct pms_event_code *code, char *name);
/* Appends the name of a cache event. False when `index` is past the last. */
bool pms_generic_cache_name(struct pms_text *name, unsigned index);
