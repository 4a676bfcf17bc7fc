/* Which family of bundles each x86 CPU gets. The models are those of Linux's event tables. */
#include <string.h>

#include "arch/x86_64/models.h"
#include "check.h"

static const struct {
	bool is_intel;
	unsigned family, model;
	const char *name;
} cpus[] = {
	{true, 6, 0x55, "skx"},		{true, 6, 0xcf, "spr"},
	{true, 6, 0xad, "gnr"},		{true, 6, 0xae, "gnr"},
	{true, 6, 0xbf, "adl"},		{true, 6, 0xaa, "adl"},
	{true, 6, 0xac, "adl"},		{true, 6, 0xbd, "generic"},
	{true, 6, 0, "generic"},	{true, 0xf, 0x55, "generic"},
	{false, 0x17, 0x01, "generic"}, {false, 0x17, 0x31, "zen2"},
	{false, 0x19, 0x01, "zen3"},	{false, 0x19, 0x11, "zen4"},
	{false, 0x1a, 0x02, "zen5"},	{false, 0x1a, 0x44, "zen5"},
	{false, 0x1a, 0x70, "zen5"},	{false, 0x1a, 0x50, "generic"},
};

int main(void)
{
	for (size_t i = 0; i < PMS_COUNT(cpus); i++) {
		const char *name = (cpus[i].is_intel ? pms_x86_intel_family : pms_x86_amd_family)(
			cpus[i].family, cpus[i].model);

		CHECK(strcmp(name, cpus[i].name) == 0, "family %#x, model %#x: %s", cpus[i].family,
		      cpus[i].model, name);
	}
	return failed_checks != 0;
}
