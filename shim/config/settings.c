#include "config/settings.h"

#include "config/glob.h"
#include "config/template.h"
#include "rt/sys.h"

#define SAMPLE_MAX 1000000000
#define THREAD_NAME_MAX 15
#define QUOTED_MAX 200 /* bytes of a bad value that a complaint repeats */

/* The words that a setting accepts, in any letter case. */
struct words {
	const char *const *list; /* ends with NULL; a word's index is its value */
	const char *problem;	 /* the complaint about any other text */
};

/* What a setting's parser is given. */
struct input {
	const char *text; /* the variable, or the default if it is unset; may be NULL */
	int word; /* the index of the text among the setting's words, or else the default's */
	char **environment;
	struct pms_parser *parser;
};

struct setting {
	const char *name;
	const struct words *words; /* NULL for free text */
	const char *default_text;
	/*
	 * Stores the value. Returns NULL, or the cause and the next step for a complaint. A setting
	 * without a parser is used as text, from pms_settings.values[].
	 */
	const char *(*parse)(struct pms_settings *settings, const struct input *input);
	bool keeps_spaces; /* at either end of the value */
};

static const struct words log_levels = {
	(const char *const[]){[PMS_LOG_QUIET] = "quiet",
			      [PMS_LOG_WARN] = "warn",
			      [PMS_LOG_DEBUG] = "debug",
			      NULL},
	"there is no such level; use quiet, warn or debug",
};
static const struct words callgraphs = {
	(const char *const[]){[PMS_CALLGRAPH_OFF] = "off",
			      [PMS_CALLGRAPH_HOOKED] = "hooked",
			      [PMS_CALLGRAPH_FULL] = "full",
			      NULL},
	"there is no such mode; use off, hooked or full",
};
/* In pairs, so that a word with an odd index means on. */
static const struct words switches = {
	(const char *const[]){"off", "on", "0", "1", "no", "yes", "false", "true", NULL},
	"the value is not understood; use on or off",
};

static bool is_on(const struct input *input)
{
	return input->word % 2;
}

static const char *parse_log(struct pms_settings *settings, const struct input *input)
{
	settings->log = input->word;
	return NULL;
}

static const char *parse_callgraph(struct pms_settings *settings, const struct input *input)
{
	settings->callgraph = input->word;
	return NULL;
}

static const char *parse_detail(struct pms_settings *settings, const struct input *input)
{
	settings->detail = is_on(input);
	return NULL;
}

static const char *parse_slower_than(struct pms_settings *settings, const struct input *input)
{
	if (!input->text ||
	    (pms_parse_time(input->text, &settings->slower_than) && settings->slower_than))
		return NULL;
	return "it is not a length of time; write 500us, 10ms or 2s";
}

static const char *parse_fence(struct pms_settings *settings, const struct input *input)
{
	settings->fenced = is_on(input);
	return NULL;
}

static const char *parse_start(struct pms_settings *settings, const struct input *input)
{
	settings->starts_off = !is_on(input);
	return NULL;
}

static const char *parse_allow_attach(struct pms_settings *settings, const struct input *input)
{
	settings->allows_attach = is_on(input);
	return NULL;
}

static const char *check_threads(struct pms_settings *settings, const struct input *input)
{
	const char *glob = input->text;

	(void)settings;
	if (glob && strlen(glob) > THREAD_NAME_MAX && !pms_glob_has_wildcard(glob) &&
	    !strchr(glob, '\\'))
		return "no thread can match, because Linux keeps 15 bytes of a name; give only those";
	return NULL;
}

static const char *parse_symbols(struct pms_settings *settings, const struct input *input)
{
	input->parser->takes_fields |= settings->values[PMS_SET_RESOLVER] != NULL;
	if (input->text)
		pms_selectors_parse(&settings->selectors, input->text, input->parser);
	return NULL;
}

/* The default is 1 if PMSHIM_SYMBOLS names functions, and otherwise auto. */
static const char *parse_sample(struct pms_settings *settings, const struct input *input)
{
	const char *end;
	uint64_t period;

	settings->sample = 1;
	settings->sample_auto = !settings->selectors.names_functions;
	if (!input->text)
		return NULL;
	if (pms_equal_nocase(input->text, "auto")) {
		settings->sample_auto = true;
		return NULL;
	}
	end = pms_parse_number(input->text, 10, &period);
	if (!end || *end || period < 1 || period > SAMPLE_MAX)
		return "it is not a whole number from 1 to 1000000000; use 100 to measure one call in 100, or auto";
	settings->sample = period;
	settings->sample_auto = false;
	return NULL;
}

static const char *fallback_output(char **environment, const struct pms_parser *parser)
{
	const char *directory = pms_environment_value(environment, "TMPDIR");
	struct pms_parser there = *parser;

	there.directory = directory && *directory == '/' && strlen(directory) < PMS_PATH_MAX / 4
				  ? directory
				  : "/tmp";
	return pms_template_parse(PMS_DEFAULT_OUTPUT, environment, &there);
}

static const char *parse_output(struct pms_settings *settings, const struct input *input)
{
	settings->output = pms_template_parse(input->text, input->environment, input->parser);
	if (!settings->output && settings->values[PMS_SET_OUTPUT])
		settings->output =
			pms_template_parse(PMS_DEFAULT_OUTPUT, input->environment, input->parser);
	settings->fallback_output = fallback_output(input->environment, input->parser);
	return NULL;
}

/* Parsed in the order of enum pms_setting, so a parser may use the settings before its own. */
static const struct setting table[PMS_SETTINGS] = {
	[PMS_SET_LOG] = {"PMSHIM_LOG", &log_levels, "warn", .parse = parse_log},
	[PMS_SET_CALLGRAPH] = {"PMSHIM_CALLGRAPH", &callgraphs, "off", .parse = parse_callgraph},
	[PMS_SET_DETAIL] = {"PMSHIM_DETAIL", &switches, "off", .parse = parse_detail},
	[PMS_SET_SLOWER_THAN] = {"PMSHIM_SLOWER_THAN", .parse = parse_slower_than},
	[PMS_SET_FENCE] = {"PMSHIM_FENCE", &switches, "off", .parse = parse_fence},
	[PMS_SET_START] = {"PMSHIM_START", &switches, "on", .parse = parse_start},
	[PMS_SET_THREADS] = {"PMSHIM_THREADS", .parse = check_threads},
	[PMS_SET_SYMBOLS] = {"PMSHIM_SYMBOLS", .parse = parse_symbols},
	[PMS_SET_SAMPLE] = {"PMSHIM_SAMPLE", .parse = parse_sample},
	[PMS_SET_OUTPUT] = {"PMSHIM_OUTPUT", .default_text = PMS_DEFAULT_OUTPUT,
			    .parse = parse_output},
	[PMS_SET_PROGRAM] = {.name = "PMSHIM_PROGRAM"},
	[PMS_SET_BUNDLE] = {.name = "PMSHIM_BUNDLE"},
	[PMS_SET_BUNDLE_PATH] = {.name = "PMSHIM_BUNDLE_PATH"},
	[PMS_SET_EVENTS] = {.name = "PMSHIM_EVENTS"},
	[PMS_SET_ALLOW_ATTACH] = {"PMSHIM_ALLOW_ATTACH", &switches, "off",
				  .parse = parse_allow_attach},
	[PMS_SET_RUN] = {"PMSHIM_RUN", .keeps_spaces = true},
	[PMS_SET_WINDOW] = {.name = "PMSHIM_WINDOW"},
	[PMS_SET_RESOLVER] = {"PMSHIM_RESOLVER", .keeps_spaces = true},
	[PMS_SET_VALGRIND] = {.name = "PMSHIM_VALGRIND"},
};

const char *pms_setting_name(enum pms_setting setting)
{
	return table[setting].name;
}

const char *const *pms_setting_words(enum pms_setting setting)
{
	return table[setting].words ? table[setting].words->list : NULL;
}

/* The index of the text among the words, or -1. */
static int find_word(const struct words *words, const char *text)
{
	for (int i = 0; text && words->list[i]; i++)
		if (pms_equal_nocase(text, words->list[i]))
			return i;
	return -1;
}

static int word_or_default(const struct setting *setting, const char *text)
{
	int word = find_word(setting->words, text);

	return word >= 0 ? word : find_word(setting->words, setting->default_text);
}

/* Parses PMSHIM_RUN. Returns the directory in which 'pmshim run' was started, or NULL. */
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
	*settings = (struct pms_settings){0};
	for (int i = 0; i < PMS_SETTINGS; i++) {
		const char *value = pms_environment_value(environment, table[i].name);
		char *copy = value ? pms_pool_copy(parser->pool, value) : NULL;

		if (copy && !table[i].keeps_spaces)
			copy = pms_trim(copy);
		settings->values[i] = copy && *copy ? copy : NULL;
	}
	/* The level is needed early: it decides whether the parsers' complaints are printed. */
	settings->log = word_or_default(&table[PMS_SET_LOG], settings->values[PMS_SET_LOG]);
	parser->directory = read_run(settings);
	if (!parser->directory)
		parser->directory = current_directory(parser->pool);
}

static void parse_setting(struct pms_settings *settings, const struct setting *setting,
			  struct input input)
{
	const char *problem;

	if (!input.text)
		input.text = setting->default_text;
	if (setting->words)
		input.word = word_or_default(setting, input.text);
	problem = setting->parse(settings, &input);
	if (setting->words && find_word(setting->words, input.text) < 0)
		problem = setting->words->problem;
	if (problem)
		pms_parse_complain(input.parser, "%s: '%.*s': %s", setting->name, QUOTED_MAX,
				   input.text, problem);
}

void pms_settings_parse(struct pms_settings *settings, char **environment,
			struct pms_parser *parser)
{
	for (int i = 0; i < PMS_SETTINGS; i++)
		if (table[i].parse)
			parse_setting(settings, &table[i],
				      (struct input){.text = settings->values[i],
						     .environment = environment,
						     .parser = parser});
}
