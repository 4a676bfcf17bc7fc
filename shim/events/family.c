#include "events/family.h"

#include "arch/arch.h"
#include "config/glob.h"
#include "rt/environment.h"
#include "rt/text.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

const struct pms_family pms_families[PMS_FAMILIES] = {
	{"skx", NULL, "Skylake, Cascade Lake and Cooper Lake servers", NAMES("clx")},
	{"skl", "skx", "Skylake to Comet Lake clients", NAMES("skl")},
	{"icx", NULL, "Ice Lake servers", NAMES("icx")},
	{"icl", "icx", "Ice Lake, Tiger Lake and Rocket Lake clients", NAMES("icl")},
	{"spr", NULL, "Sapphire Rapids and Emerald Rapids", NAMES("emr")},
	{"adl", "spr", "the P-cores of Alder Lake, Raptor Lake and Meteor Lake", NAMES("adl_glc")},
	{"gnr", "spr", "Granite Rapids", NAMES("gnr")},
	{"tremont", NULL, "Snow Ridge, Elkhart Lake and Jasper Lake", NAMES("tmt")},
	{"zen2", NULL, "AMD Zen 2", NAMES("amd64_*_zen2")},
	{"zen3", NULL, "AMD Zen 3", NAMES("amd64_*_zen3")},
	{"zen4", NULL, "AMD Zen 4", NAMES("amd64_*_zen4")},
	{"zen5", NULL, "AMD Zen 5", NAMES("amd64_*_zen5")},
	{"arm", NULL, "arm64 cores with PMUv3", NAMES("arm_*")},
	{"generic", NULL, "any other", NAMES("*")},
};

unsigned pms_family_here(char **environment)
{
	const char *forced = pms_environment_value(environment, "LIBPFM_FORCE_PMU");
	unsigned family = 0;
	char name[64];

	pms_format(name, sizeof(name), "%s", forced ? forced : pms_arch_cpu_family());
	for (char *at = name; *at; at++)
		*at = (char)(*at == ',' ? '\0' : pms_lower(*at));
	while (family < PMS_FAMILY_GENERIC && strcmp(name, pms_families[family].name) != 0 &&
	       !pms_glob_match_any(pms_families[family].forced_by, name))
		family++;
	return family;
}

uint32_t pms_family_mask(const char *name)
{
	uint32_t mask = 0;

	for (unsigned i = 0; i < PMS_FAMILIES; i++)
		if (pms_equal_nocase(name, pms_families[i].name) ||
		    (pms_families[i].server && pms_equal_nocase(name, pms_families[i].server)))
			mask |= 1U << i;
	return mask;
}
