#include "config/settings.h"

#include "config/glob.h"
#include "config/template.h"
#include "rt/sys.h"

#define SAMPLE_MAX 1000000000
#define THREAD_NAME_MAX 15

const char *const pms_setting_names[PMS_SETTINGS] = {
	[PMS_SET_SYMBOLS] = "PMSHIM_SYMBOLS",
	[PMS_SET_BUNDLE] = "PMSHIM_BUNDLE",
	[PMS_SET_EVENTS] = "PMSHIM_EVENTS",
	[PMS_SET_OUTPUT] = "PMSHIM_OUTPUT",
	[PMS_SET_PROGRAM] = "PMSHIM_PROGRAM",
	[PMS_SET_LOG] = "PMSHIM_LOG",
	[PMS_SET_BUNDLE_PATH] = "PMSHIM_BUNDLE_PATH",
	[PMS_SET_CALLGRAPH] = "PMSHIM_CALLGRAPH",
	[PMS_SET_THREADS] = "PMSHIM_THREADS",
	[PMS_SET_DETAIL] = "PMSHIM_DETAIL",
	[PMS_SET_SAMPLE] = "PMSHIM_SAMPLE",
	[PMS_SET_START] = "PMSHIM_START",
	[PMS_SET_FENCE] = "PMSHIM_FENCE",
	[PMS_SET_WINDOW] = "PMSHIM_WINDOW",
	[PMS_SET_RUN] = "PMSHIM_RUN",
};

static const char *const log_levels[] = {
	[PMS_LOG_QUIET] = "quiet", [PMS_LOG_WARN] = "warn", [PMS_LOG_DEBUG] = "debug", NULL};
static const char *const callgraphs[] = {[PMS_CALLGRAPH_OFF] = "off",
					 [PMS_CALLGRAPH_HOOKED] = "hooked",
					 [PMS_CALLGRAPH_FULL] = "full",
					 NULL};
/* The odd ones mean on. */
static const char *const switches[] = {"off", "on", "0", "1", "no", "yes", "false", "true", NULL};

/* The index of the word that the text is, or -1. */
static int find_word(const char *const *words, const char *text)
{
	for (int i = 0; text && words[i]; i++)
		if (pms_equal_nocase(text, words[i]))
			return i;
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
	level = find_word(log_levels, settings->values[PMS_SET_LOG]);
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

static void reject(const struct pms_settings *settings, enum pms_setting setting,
		   const char *problem, struct pms_parser *parser)
{
	pms_parse_complain(parser, "%s: '%.*s': %s", pms_setting_names[setting], 200,
			   settings->values[setting], problem);
}

/* The index of the setting's word; `usual` when it is unset or wrong. */
static int choose(const struct pms_settings *settings, enum pms_setting setting,
		  const char *const *words, int usual, const char *problem,
		  struct pms_parser *parser)
{
	int found = find_word(words, settings->values[setting]);

	if (found < 0 && settings->values[setting])
		reject(settings, setting, problem, parser);
	return found < 0 ? usual : found;
}

static void parse_words(struct pms_settings *settings, struct pms_parser *parser)
{
	static const char no_switch[] = "the value is not understood; use on or off";

	choose(settings, PMS_SET_LOG, log_levels, PMS_LOG_WARN,
	       "there is no such level; use quiet, warn or debug", parser);
	settings->callgraph = choose(settings, PMS_SET_CALLGRAPH, callgraphs, PMS_CALLGRAPH_OFF,
				     "there is no such mode; use off, hooked or full", parser);
	settings->detail = choose(settings, PMS_SET_DETAIL, switches, false, no_switch, parser) % 2;
	settings->fenced = choose(settings, PMS_SET_FENCE, switches, false, no_switch, parser) % 2;
	settings->starts_off =
		choose(settings, PMS_SET_START, switches, true, no_switch, parser) % 2 == 0;
}

static void parse_sample(struct pms_settings *settings, struct pms_parser *parser)
{
	const char *text = settings->values[PMS_SET_SAMPLE], *end;
	uint64_t period;

	settings->sample = 1;
	settings->sample_auto = !settings->selectors.names_functions;
	if (!text)
		return;
	end = pms_parse_number(text, 10, &period);
	if (pms_equal_nocase(text, "auto")) {
		settings->sample_auto = true;
	} else if (end && !*end && period >= 1 && period <= SAMPLE_MAX) {
		settings->sample = period;
		settings->sample_auto = false;
	} else {
		reject(settings, PMS_SET_SAMPLE,
		       "it is not a whole number from 1 to 1000000000; use 100 to measure one call "
		       "in 100, or auto",
		       parser);
	}
}

static void check_threads(const struct pms_settings *settings, struct pms_parser *parser)
{
	const char *glob = settings->values[PMS_SET_THREADS];

	if (glob && strlen(glob) > THREAD_NAME_MAX && !pms_glob_has_wildcard(glob) &&
	    !strchr(glob, '\\'))
		reject(settings, PMS_SET_THREADS,
		       "no thread can match, because Linux keeps 15 bytes of a name; give only "
		       "those",
		       parser);
}

void pms_settings_parse(struct pms_settings *settings, char **environment,
			struct pms_parser *parser)
{
	const char *const *values = settings->values;

	parse_words(settings, parser);
	check_threads(settings, parser);
	if (values[PMS_SET_SYMBOLS])
		pms_selectors_parse(&settings->selectors, values[PMS_SET_SYMBOLS], parser);
	parse_sample(settings, parser);

	if (values[PMS_SET_OUTPUT])
		settings->output = pms_template_parse(values[PMS_SET_OUTPUT], environment, parser);
	if (!settings->output)
		settings->output = pms_template_parse(PMS_DEFAULT_OUTPUT, environment, parser);
	settings->fallback_output = fallback_output(environment, parser);
}
