#include "launch/destination.h"

#include <sys/stat.h>

#include "config/template.h"
#include "rt/sys.h"
#include "segment/place.h"
#include "tool.h"

bool destination_prepare(const struct pms_settings *settings)
{
	char buffer[PMS_PATH_MAX];
	struct pms_text path = PMS_TEXT(buffer);
	struct stat status;
	int error;

	pms_template_expand(&path, settings->output,
			    &(struct pms_template_values){"\n", "\n", "\n"}, false);
	if (!settings->values[PMS_SET_OUTPUT] ||
	    (stat(buffer, &status) == 0 && !S_ISREG(status.st_mode)))
		return true;
	buffer[strcspn(buffer, "\n")] = '\0';
	buffer[pms_base_name(buffer) - buffer] = '\0';
	error = pms_place_make_directory(buffer);
	if (!error)
		error = pms_place_check(buffer);
	if (error)
		complain("PMSHIM_OUTPUT: %s: %s; choose another directory with -o", buffer,
			 pms_error_text(error));
	return !error;
}

const char *destination_shortened(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1
									    : path;
}
