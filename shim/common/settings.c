#include "common/settings.h"

#include "common/template.h"
#include "rt/sys.h"

const char *const pms_setting_names[PMS_SETTINGS] = {
	[PMS_SET_SYMBOLS] = "PMSHIM_SYMBOLS", [PMS_SET_BUNDLE] = "PMSHIM_BUNDLE",
	[PMS_SET_EVENTS] = "PMSHIM_EVENTS",   [PMS_SET_OUTPUT] = "PMSHIM_OUTPUT",
	[PMS_SET_PROGRAM] = "PMSHIM_PROGRAM", [PMS_SET_LOG] = "PMSHIM_LOG",
	[PMS_SET_RUN] = "PMSHIM_RUN",
};

/* The level that the text names, or -1. */
static int log_level(const char *text)
{
	static const char *const names[] = {
		[PMS_LOG_QUIET] = "quiet", [PMS_LOG_WARN] = "warn", [PMS_LOG_DEBUG] = "debug"};

	for (size_t level = 0; level < PMS_COUNT(names); level++)
		if (pms_equal_nocase(text ? text : "warn", names[level]))
			return (int)level;
	return -1;
}

/* Returns the directory of the run, or NULL. */
static const char *read_run(struct pms_settings *settings)
{
	const char *text = settings->values[PMS_SET_RUN];
	uint64_t start, pid;

	if (!text || !(text = pms_parse_number(text, 10, &start)) || *text != ':' ||
	    !(text = pms_parse_number(text + 1, 10, &pid)) || *text != ':')
		return NULL;
	settings->run_start = start;
	settings->run_pid = pid;
	return text + 1;
}

static const char *current_directory(struct pms_pool *pool)
{
	char *path = pms_pool_take(pool, PMS_PATH_MAX);

	return path && pms_sys(SYS_getcwd, path, PMS_PATH_MAX) > 0 && *path == '/' ? path : ".";
}

void pms_settings_read(struct pms_settings *settings, char **environment, struct pms_parser *parser)
{
	int level;

	*settings = (struct pms_settings){0};
	for (int i = 0; i < PMS_SETTINGS; i++) {
		const char *name = pms_setting_names[i];
		const char *value = pms_environment_get(environment, name, strlen(name));
		char *copy = value ? pms_pool_copy(parser->pool, value) : NULL;

		if (copy && i != PMS_SET_RUN)
			copy = pms_trim(copy);
		settings->values[i] = copy && *copy ? copy : NULL;
	}
	level = log_level(settings->values[PMS_SET_LOG]);
	settings->log = level < 0 ? PMS_LOG_WARN : level;
	parser->directory = read_run(settings);
	if (!parser->directory)
		parser->directory = current_directory(parser->pool);
}

static const char *fallback_output(char **environment, const struct pms_parser *parser)
{
	const char *directory = pms_environment_get(environment, "TMPDIR", strlen("TMPDIR"));
	struct pms_parser there = *parser;

	there.directory = directory && *directory == '/' && strlen(directory) < PMS_PATH_MAX / 4
				  ? directory
				  : "/tmp";
	return pms_template_parse(PMS_DEFAULT_OUTPUT, environment, &there);
}

void pms_settings_parse(struct pms_settings *settings, char **environment,
			struct pms_parser *parser)
{
	const char *const *values = settings->values;

	if (log_level(values[PMS_SET_LOG]) < 0)
		pms_parse_complain(
			parser,
			"PMSHIM_LOG: '%.*s': there is no such level; use quiet, warn or debug", 200,
			values[PMS_SET_LOG]);
	if (values[PMS_SET_SYMBOLS])
		pms_selectors_parse(&settings->selectors, values[PMS_SET_SYMBOLS], parser);
	pms_events_parse(&settings->events, values[PMS_SET_BUNDLE], values[PMS_SET_EVENTS],
			 environment, parser);

	if (values[PMS_SET_OUTPUT])
		settings->output = pms_template_parse(values[PMS_SET_OUTPUT], environment, parser);
	if (!settings->output)
		settings->output = pms_template_parse(PMS_DEFAULT_OUTPUT, environment, parser);
	settings->fallback_output = fallback_output(environment, parser);
}
