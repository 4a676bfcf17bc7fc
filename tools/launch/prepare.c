#include "launch/prepare.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "config/template.h"
#include "rt/sys.h"
#include "segment/place.h"
#include "tool.h"

/* Sets PMSHIM_RUN, which the library copies into each report, so that this run's can be found. */
static void announce_run(void)
{
	char *directory = getcwd(NULL, 0);
	char *run = format_text("%lu:%d:%s", pms_sys_clock_ns(CLOCK_REALTIME), getpid(),
				directory ? directory : ".");

	setenv(pms_setting_name(PMS_SET_RUN), run, 1);
	free(run);
	free(directory);
}

/*
 * Done before the command starts, so that a long run is not lost for want of a directory. The part
 * of it from the first placeholder on is left to each process.
 */
static bool prepare_directory(const struct pms_settings *settings)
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

bool prepare_run(struct pms_settings *settings, struct pms_event_list *events,
		 struct pms_parser *parser)
{
	announce_run();
	pms_settings_read(settings, environ, parser);
	pms_settings_parse(settings, environ, parser);
	pms_events_from_settings(events, settings, environ, parser);
	return !parser->complaints && settings->output && prepare_directory(settings);
}

const char *prepare_shortened(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return strncmp(path, directory, length) == 0 && path[length] == '/' ? path + length + 1
									    : path;
}
