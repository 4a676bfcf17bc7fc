/* The PMUs in sysfs, and the terms of their events, as in event=0xc0,umask=1. Context: setup. */
#pragma once

#include "config/parse.h"
#include "events/event.h"

#define PMS_PMU_DIRECTORY "/sys/bus/event_source/devices"

struct pms_pmu {
	struct pms_pmu *next; /* sorted by name, with imc_2 before imc_10 */
	const char *name;
	bool is_core;
	bool is_assumed; /* a stand-in for `cpu` where sysfs has none */
};

/* Set `pool` and leave the rest zero. sysfs is read when it is first needed. */
struct pms_pmus {
	struct pms_pool *pool;
	struct pms_pmu *first;
	unsigned core_count;
	bool listed;
};

const struct pms_pmu *pms_pmus_list(struct pms_pmus *pmus);
/* The first PMU for which pms_pmu_is_unit_of() holds, or NULL. `cpu` is always found. */
const struct pms_pmu *pms_pmus_find(struct pms_pmus *pmus, const char *name);
/* On a hybrid CPU whose kinds of core have different events: the PMU that bundles are for. */
const struct pms_pmu *pms_pmus_main_core(struct pms_pmus *pmus);

/* Whether the PMU is called NAME or NAME_N. As in perf, `name` may leave out "uncore_". */
bool pms_pmu_is_unit_of(const struct pms_pmu *pmu, const char *name);
/* An uncore PMU's name without its unit number: uncore_imc for uncore_imc_0. */
const char *pms_pmu_stem(const struct pms_pmu *pmu, struct pms_pool *pool);
/* Reads a file of the PMU's directory, without the newline. False if it is missing or empty. */
bool pms_pmu_read(const struct pms_pmu *pmu, const char *file, char *text, size_t size);
uint32_t pms_pmu_type(const struct pms_pmu *pmu);
enum pms_event_scope pms_pmu_scope(const struct pms_pmu *pmu);
/* Reads the terms of an event that the PMU lists in sysfs, ignoring letter case. */
bool pms_pmu_event(const struct pms_pmu *pmu, const char *name, char *terms, size_t size);
/* Sets the bits of one term, such as umask. Returns NULL, or an error message. */
const char *pms_pmu_set_term(const struct pms_pmu *pmu, struct pms_event_code *code,
			     const char *term, uint64_t value);
