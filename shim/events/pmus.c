#include "events/pmus.h"

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "config/files.h"
#include "config/glob.h"
#include "rt/file.h"

/* Names that are never a core PMU. A server has hundreds, and this saves a stat() for each. */
static const char *const never_cores[] = {
	"uncore_*",   "amd_*",	   "ibs_*",	 "cstate_*", "intel_*", "hisi_*", "software",
	"tracepoint", "[ku]probe", "breakpoint", "msr",	     "power",	NULL};
static const struct pms_pmu assumed_cpu = {.name = "cpu", .is_core = true, .is_assumed = true};

static bool has_file(const struct pms_pmu *pmu, const char *file)
{
	struct stat status;
	char path[512];

	return pms_format(path, sizeof(path), PMS_PMU_DIRECTORY "/%s/%s", pmu->name, file) &&
	       pms_file_stat(path, 0, &status) == 0;
}

/* Orders names by their numeric suffix, so that imc_2 comes before imc_10. */
static bool comes_before(const char *a, const char *b)
{
	const char *end_a, *end_b;
	uint64_t number_a, number_b;

	for (; *a && *b; a++, b++) {
		end_a = pms_parse_number(a, 10, &number_a);
		end_b = pms_parse_number(b, 10, &number_b);
		if (end_a && end_b && number_a != number_b)
			return number_a < number_b;
		if (*a != *b)
			break;
	}
	return *a < *b;
}

static void add_pmu(void *context, const char *name)
{
	struct pms_pmus *pmus = context;
	struct pms_pmu *pmu = PMS_POOL_NEW(pmus->pool, struct pms_pmu, 1), **link = &pmus->first;

	if (!pmu || !(pmu->name = pms_pool_copy(pmus->pool, name)))
		return;
	pmu->is_core = strcmp(name, assumed_cpu.name) == 0 ||
		       (!pms_glob_match_any(never_cores, name) && has_file(pmu, "cpus"));
	pmus->core_count += pmu->is_core;
	while (*link && comes_before((*link)->name, name))
		link = &(*link)->next;
	pmu->next = *link;
	*link = pmu;
}

const struct pms_pmu *pms_pmus_list(struct pms_pmus *pmus)
{
	if (!pmus->listed)
		pms_files_list(PMS_PMU_DIRECTORY, add_pmu, pmus);
	pmus->listed = true;
	return pmus->first;
}

static bool is_numbered(const char *unit, const char *name)
{
	uint64_t number;

	for (; *name; unit++, name++)
		if (pms_lower(*unit) != pms_lower(*name))
			return false;
	return !*unit ||
	       (*unit == '_' && (unit = pms_parse_number(unit + 1, 10, &number)) && !*unit);
}

bool pms_pmu_is_unit_of(const struct pms_pmu *pmu, const char *name)
{
	return is_numbered(pmu->name, name) || (pms_starts_with(pmu->name, "uncore_") &&
						is_numbered(pmu->name + strlen("uncore_"), name));
}

const char *pms_pmu_stem(const struct pms_pmu *pmu, struct pms_pool *pool)
{
	const char *last = strrchr(pmu->name, '_');
	const char *stem = last ? pms_pool_copy_part(pool, pmu->name, last - pmu->name) : NULL;

	return stem && !pmu->is_core && is_numbered(pmu->name, stem) ? stem : pmu->name;
}

const struct pms_pmu *pms_pmus_find(struct pms_pmus *pmus, const char *name)
{
	for (const struct pms_pmu *pmu = pms_pmus_list(pmus); pmu; pmu = pmu->next)
		if (pms_pmu_is_unit_of(pmu, name))
			return pmu;
	return pms_equal_nocase(name, assumed_cpu.name) ? &assumed_cpu : NULL;
}

const struct pms_pmu *pms_pmus_main_core(struct pms_pmus *pmus)
{
	const char *name = pms_arch_main_core_pmu();

	return name && pms_pmus_list(pmus) && pmus->core_count > 1 ? pms_pmus_find(pmus, name)
								   : NULL;
}

bool pms_pmu_read(const struct pms_pmu *pmu, const char *file, char *text, size_t size)
{
	const char *usual = pmu->is_assumed ? pms_arch_usual_pmu_file(file) : NULL;
	char path[512];
	long length;

	if (pmu->is_assumed)
		return usual && pms_format(text, size, "%s", usual);
	if (!pms_format(path, sizeof(path), PMS_PMU_DIRECTORY "/%s/%s", pmu->name, file))
		return false;
	length = pms_file_read(path, text, size);
	while (length > 0 && pms_is_space(text[length - 1]))
		text[--length] = '\0';
	return length > 0;
}

uint32_t pms_pmu_type(const struct pms_pmu *pmu)
{
	uint64_t type;
	char text[16];

	if (pms_pmu_read(pmu, "type", text, sizeof(text)) && pms_parse_number(text, 10, &type))
		return type;
	return pmu->is_core ? PERF_TYPE_RAW : UINT32_MAX;
}

enum pms_event_scope pms_pmu_scope(const struct pms_pmu *pmu)
{
	if (pmu->is_core)
		return PMS_SCOPE_CORE;
	return has_file(pmu, "cpumask") ? PMS_SCOPE_SYSTEM : PMS_SCOPE_KERNEL;
}

static bool read_named(const struct pms_pmu *pmu, const char *directory, const char *name,
		       char *text, size_t size)
{
	char file[PMS_EVENT_NAME_MAX + 16];

	/* Names with a dot, such as EVENT.scale and EVENT.unit, are attributes and not events. */
	if (strchr(name, '/') || strchr(name, '.') ||
	    !pms_format(file, sizeof(file), "%s/%s", directory, name))
		return false;
	if (pms_pmu_read(pmu, file, text, size))
		return true;
	for (char *at = file; *at; at++)
		*at = pms_lower(*at);
	return strcmp(pms_base_name(file), name) != 0 && pms_pmu_read(pmu, file, text, size);
}

bool pms_pmu_event(const struct pms_pmu *pmu, const char *name, char *terms, size_t size)
{
	return read_named(pmu, "events", name, terms, size);
}

static uint64_t *config_named(struct pms_event_code *code, const char *name)
{
	return pms_equal_nocase(name, "config")	   ? &code->config
	       : pms_equal_nocase(name, "config1") ? &code->config1
	       : pms_equal_nocase(name, "config2") ? &code->config2
						   : NULL;
}

/* Spreads the value over ranges of bits such as 0-7,32-35. False if it does not fit. */
static bool deposit(uint64_t *config, const char *ranges, uint64_t value)
{
	uint64_t low, high;

	while ((ranges = pms_parse_number(ranges, 10, &low))) {
		high = low;
		if (*ranges == '-' && !(ranges = pms_parse_number(ranges + 1, 10, &high)))
			return false;
		for (; low <= high && low < 64; low++, value >>= 1)
			*config = (*config & ~(1ULL << low)) | (value & 1) << low;
		ranges += *ranges == ',';
	}
	return value == 0;
}

const char *pms_pmu_set_term(const struct pms_pmu *pmu, struct pms_event_code *code,
			     const char *term, uint64_t value)
{
	uint64_t *config = config_named(code, term);
	char format[128], *ranges = format;

	if (config) {
		*config = value;
		return NULL;
	}
	if (!read_named(pmu, "format", term, format, sizeof(format)))
		return "its PMU has no such term or event; look in " PMS_PMU_DIRECTORY
		       "/PMU/format, and in 'pmshim list events'";
	config = config_named(code, pms_parse_cut(&ranges, ":"));
	if (!config || !ranges)
		return "a term lies outside config, config1 and config2; leave it out";
	return deposit(config, ranges, value)
		       ? NULL
		       : "a value is too large for its term; see its bits in " PMS_PMU_DIRECTORY
			 "/PMU/format";
}
