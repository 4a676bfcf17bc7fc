#include "events/generic.h"

#include <linux/perf_event.h>

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define SYNONYMS 5

const struct pms_generic pms_generics[] = {
	{"cycles", HARDWARE(CPU_CYCLES)},
	{"cpu-cycles", HARDWARE(CPU_CYCLES)},
	{"instructions", HARDWARE(INSTRUCTIONS)},
	{"cache-references", HARDWARE(CACHE_REFERENCES)},
	{"cache-misses", HARDWARE(CACHE_MISSES)},
	{"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
	{"branch-misses", HARDWARE(BRANCH_MISSES)},
	{"bus-cycles", HARDWARE(BUS_CYCLES)},
	{"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
	{"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
	{"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
	{"cpu-clock", SOFTWARE(CPU_CLOCK)},
	{"task-clock", SOFTWARE(TASK_CLOCK)},
	{"page-faults", SOFTWARE(PAGE_FAULTS)},
	{"faults", SOFTWARE(PAGE_FAULTS)},
	{"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
	{"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
	{"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
	{"cs", SOFTWARE(CONTEXT_SWITCHES)},
	{"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"migrations", SOFTWARE(CPU_MIGRATIONS)},
	{"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
	{"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
	{"cgroup-switches", SOFTWARE(CGROUP_SWITCHES)},
	{0},
};

/* The three parts of a cache event's name, in the order of their codes. */
static const char *const caches[][SYNONYMS] = {
	{"L1-dcache", "l1-d", "l1d", "L1-data"},
	{"L1-icache", "l1-i", "l1i", "L1-instruction"},
	{"LLC"},
	{"dTLB", "d-tlb", "Data-TLB"},
	{"iTLB", "i-tlb", "Instruction-TLB"},
	{"branch", "bpu", "btb", "bpc"},
	{"node"},
};
static const char *const operations[][SYNONYMS] = {
	{"-loads", "-load", "-read"},
	{"-stores", "-store", "-write"},
	{"-prefetches", "-prefetch", "-speculative-read", "-speculative-load"},
};
static const char *const results[][SYNONYMS] = {
	{"-refs", "-Reference", "-ops", "-access"},
	{"-misses", "-miss"},
};

/*
 * If one of the words comes next in `name`, after the part already in `spelled`, appends it to
 * `spelled` and returns its row. Otherwise returns -1.
 */
static int take_word(const char *const words[][SYNONYMS], int rows, const char *name,
		     struct pms_text *spelled)
{
	name += spelled->length;
	for (int row = 0; row < rows; row++) {
		for (const char *const *word = words[row]; *word; word++) {
			size_t length = 0;

			while ((*word)[length] &&
			       pms_lower((*word)[length]) == pms_lower(name[length]))
				length++;
			if (!(*word)[length] && (!name[length] || name[length] == '-')) {
				pms_text_put(spelled, *word, length);
				return row;
			}
		}
	}
	return -1;
}

static bool encode_cache(struct pms_event_code *code, char *name)
{
	char buffer[64];
	struct pms_text spelled = PMS_TEXT(buffer);
	int cache = take_word(caches, PMS_COUNT(caches), name, &spelled);
	int operation = take_word(operations, PMS_COUNT(operations), name, &spelled);
	int result = take_word(results, PMS_COUNT(results), name, &spelled);

	if (cache < 0 || name[spelled.length])
		return false;
	code->type = PERF_TYPE_HW_CACHE;
	code->config = cache | PMS_MAX(operation, 0) << 8 | PMS_MAX(result, 0) << 16;
	memcpy(name, buffer, spelled.length);
	return true;
}

bool pms_generic_encode(struct pms_event_code *code, char *name)
{
	for (const struct pms_generic *generic = pms_generics; generic->name; generic++) {
		if (pms_equal_nocase(name, generic->name)) {
			code->type = generic->type;
			code->config = generic->config;
			memcpy(name, generic->name, strlen(name));
			return true;
		}
	}
	return encode_cache(code, name);
}

bool pms_generic_cache_name(struct pms_text *name, unsigned index)
{
	unsigned misses = index % 2, operation = index / 2 % 3, cache = index / 6;

	if (cache >= PMS_COUNT(caches))
		return false;
	pms_text_add(name, "%s%s%s", caches[cache][0], operations[operation][misses],
		     misses ? results[1][0] : "");
	return true;
}
