/*
 * Checks the built-in bundles for every family: each code against libpfm4's for the name beside it,
 * or against the vendor's list below where libpfm4 has none. Prints how many were compared.
 */
#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>
#include <stdlib.h>

#include "check.h"
#include "config/files.h"
#include "events/bundle.h"
#include "events/events.h"
#include "events/spelling.h"

#define CONTROL_BITS 0x30000530000ULL /* privilege, interrupt, enable, and AMD's host and guest */

static const struct {
	const char *family, *table;
	uint64_t cycles, branches, branch_misses; /* what Linux maps the generic events to */
} tables[] = {
	{"skx", "skx", 0x3c, 0xc4, 0xc5},
	{"skl", "skl", 0x3c, 0xc4, 0xc5},
	{"icx", "icx", 0x3c, 0xc4, 0xc5},
	{"icl", "icl", 0x3c, 0xc4, 0xc5},
	{"spr", "spr", 0x3c, 0xc4, 0xc5},
	{"adl", "spr", 0x3c, 0xc4, 0xc5},
	{"gnr", "spr", 0x3c, 0xc4, 0xc5},
	{"tremont", "tmt", 0x3c, 0xc4, 0xc5},
	{"zen2", "amd64_fam17h_zen2", 0x76, 0xc2, 0xc3},
	{"zen3", "amd64_fam19h_zen3", 0x76, 0xc2, 0xc3},
	{"zen4", "amd64_fam19h_zen4", 0x76, 0xc2, 0xc3},
	{"zen5", "amd64_fam19h_zen4", 0x76, 0xc2, 0xc3},
};

/* For each event that libpfm4 4.13 lacks or gets wrong. The first mask is the umask. */
static const struct vendor_code {
	const char *families, *alias;
	unsigned event, masks[3];
} vendor_codes[] = {
	{"icx icl spr adl gnr", "slots-backend", 0xa4, {0x02}},
	{"spr adl gnr", "slots-mispredicted", 0xa4, {0x08}},
	{"spr adl gnr", "slots-memory", 0xa4, {0x10}},
	{"spr adl gnr", "baclears", 0x60, {0x01}},
	{"tremont", "slots-retired", 0xc2, {0x00}},
	{"tremont", "slots-wasted", 0x73, {0x06}},
	{"tremont", "slots-frontend", 0x71, {0x00}},
	{"tremont", "slots-backend", 0x74, {0x00}},
	{"icx", "dram-reads", 0x04, {0x0f}},
	{"icx", "dram-writes", 0x04, {0x30}},
	{"spr gnr", "dram-reads", 0x05, {0xcf}},
	{"spr gnr", "dram-writes", 0x05, {0xf0}},
	{"gnr", "dram-reads-1", 0x06, {0xcf}},
	{"gnr", "dram-writes-1", 0x06, {0xf0}},
	{"zen4 zen5", "dram-reads", 0x0a, {1}},
	{"zen4 zen5", "dram-writes", 0x0a, {2}},
	{"icx", "dma-read-0", 0x83, {0x04, 1, 7}},
	{"icx", "dma-write-0", 0x83, {0x01, 1, 7}},
	{"skx icx", "dma-read-2", 0x83, {0x04, 4, 7}},
	{"skx icx", "dma-write-2", 0x83, {0x01, 4, 7}},
	{"icx", "mmio-read-0", 0x83, {0x80, 1, 7}},
	{"icx", "mmio-read-2", 0x83, {0x80, 4, 7}},
	{"skx", "mmio-read-2", 0xc0, {0x04, 4, 7}},
	{"icx", "mmio-write-0", 0xc0, {0x01, 1, 7}},
	{"skx icx", "mmio-write-2", 0xc0, {0x01, 4, 7}},
};

static struct pms_pool pool;
static unsigned compared;

static void complain(const char *line)
{
	CHECK(!line, "%s", line);
}

static struct pms_parser parser = {.pool = &pool, .directory = ".", .complain = complain};

/* In the layout of Skylake's uncore. */
static uint64_t packed(unsigned event, const unsigned *masks)
{
	return event | masks[0] << 8 | (uint64_t)masks[1] << 36 | (uint64_t)masks[2] << 44;
}

static uint64_t packed_terms(const char *text)
{
	unsigned values[4] = {0};

	for (size_t i = 0; i < PMS_COUNT(values) && (text = strchr(text, '=')); i++)
		values[i] = strtoul(++text, NULL, 0);
	return packed(values[0], values + 1);
}

/* False for an event that only the kernel or sysfs knows the code of. */
static bool own_code(const struct pms_bundle_entry *entry, size_t table, uint64_t *code)
{
	struct pms_pmus pmus = {.pool = &pool};
	struct pms_event event;

	if (strchr(entry->text, '=')) {
		*code = packed_terms(entry->text);
		return true;
	}
	pms_spelling_encode(&event, entry->text, &pmus);
	*code = event.code.config;
	if (event.code.type == PERF_TYPE_HARDWARE)
		*code = *code == PERF_COUNT_HW_CPU_CYCLES	     ? tables[table].cycles
			: *code == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ? tables[table].branches
								     : tables[table].branch_misses;
	return *entry->reference || (!event.problem && event.code.type == PERF_TYPE_RAW);
}

static uint64_t reference_code(const struct pms_bundle_entry *entry, size_t table)
{
	uint64_t codes[8] = {0};
	pfm_pmu_encode_arg_t argument = {.codes = codes, .count = 8, .size = sizeof(argument)};
	const char *name = strstr(entry->reference, "::")
				   ? entry->reference
				   : pms_parse_format(&parser, "%s::%s", tables[table].table,
						      entry->reference);

	for (const struct vendor_code *code = vendor_codes;
	     code < vendor_codes + PMS_COUNT(vendor_codes); code++)
		if (!*entry->reference && strstr(code->families, tables[table].family) &&
		    strcmp(code->alias, entry->name) == 0)
			return packed(code->event, code->masks);
	if (pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_NONE, &argument) != PFM_SUCCESS)
		return UINT64_MAX;
	return codes[0] & ~CONTROL_BITS;
}

static void check_codes(const struct pms_bundle *bundle, size_t table)
{
	uint32_t families = pms_family_mask(tables[table].family);
	uint64_t code;

	for (const struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next) {
		if (entry->is_metric || !(entry->families & families & -families) ||
		    !own_code(entry, table, &code))
			continue;
		compared++;
		CHECK(code == reference_code(entry, table), "%s on %s: %s is %#lx, not %#lx",
		      bundle->name, tables[table].family, entry->name, code,
		      reference_code(entry, table));
	}
}

static struct pms_bundle load(const char *name)
{
	struct pms_bundle bundle;

	CHECK(pms_bundle_load(&bundle, name, &(struct pms_bundle_path){0}, &parser) ==
		      PMS_BUNDLE_LOADED,
	      "%s", name);
	return bundle;
}

/* Any bundles can be chosen together, so an alias means one thing. */
static void check_aliases(const struct pms_bundle *one, const struct pms_bundle *other)
{
	for (const struct pms_bundle_entry *a = one->entries; a; a = a->next)
		for (const struct pms_bundle_entry *b = other->entries; b; b = b->next)
			CHECK(a->is_metric || b->is_metric || !(a->families & b->families) ||
				      !pms_equal_nocase(a->name, b->name) ||
				      strcmp(a->text, b->text) == 0,
			      "%s in %s and %s", a->name, one->name, other->name);
}

static void check_choice(const struct pms_bundle *bundle, unsigned family)
{
	char *environment[] = {
		(char *)pms_parse_format(&parser, "LIBPFM_FORCE_PMU=%s", pms_families[family].name),
		NULL};
	unsigned events = 0, metrics = 0;
	struct pms_event_list list;

	for (const struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next) {
		*(entry->is_metric ? &metrics : &events) += entry->families >> family & 1;
		CHECK(!entry->is_metric || *entry->help, "%s: %s", bundle->name, entry->name);
	}
	pms_events_parse(&list, bundle->name, NULL, environment, &parser);
	CHECK(list.count == events && events <= PMS_COUNTERS_MAX && !events == !metrics &&
		      list.note_count == (!events && !bundle->count_only),
	      "%s with %s: %u events", bundle->name, *environment, list.count);
	for (const struct pms_metric *metric = list.metrics; metric; metric = metric->next)
		metrics--;
	CHECK(metrics == 0, "%s with %s", bundle->name, *environment);
}

int main(void)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	CHECK(pfm_initialize() == PFM_SUCCESS, "libpfm4");
	for (const struct pms_built_in *file = pms_built_in_bundles; file->name; file++) {
		struct pms_bundle bundle = load(file->name);

		for (size_t table = 0; table < PMS_COUNT(tables); table++)
			check_codes(&bundle, table);
		for (unsigned family = 0; family < PMS_FAMILIES; family++)
			check_choice(&bundle, family);
		for (const struct pms_built_in *second = file + 1; second->name; second++) {
			struct pms_bundle other = load(second->name);

			check_aliases(&bundle, &other);
		}
	}
	printf("%u\n", compared);
	return failed_checks != 0;
}
