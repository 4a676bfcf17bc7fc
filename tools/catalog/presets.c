#include <stdio.h>

#include "catalog/catalog.h"
#include "config/files.h"
#include "config/selectors.h"
#include "tool.h"

int catalog_presets(const char *name)
{
	const struct pms_built_in *preset = pms_built_in_presets;

	if (!name) {
		for (; preset->name; preset++) {
			const char *summary = preset->text + strlen("# ");

			print_line(PMS_PRESET_PREFIX "%-10s %.*s", preset->name,
				   (int)strcspn(summary, "\n"), summary);
		}
		print_line("%s", "");
		print_line("'pmshim list presets NAME' prints one as a file for -s @FILE.");
		return 0;
	}
	name += pms_starts_with_nocase(name, PMS_PRESET_PREFIX) ? strlen(PMS_PRESET_PREFIX) : 0;
	preset = pms_built_in_find(preset, name);
	if (preset)
		fputs(preset->text, stdout);
	else
		complain("'%s': there is no such preset; see 'pmshim list presets'", name);
	return preset ? 0 : STATUS_BAD_INPUT;
}
