/* Every PMSHIM_ variable, read the same way by the library and by `pmshim run`. */
#pragma once

#include "config/selectors.h"

/* Each has a row in the table of settings.c. */
enum pms_setting {
	PMS_SET_LOG,
	PMS_SET_CALLGRAPH,
	PMS_SET_DETAIL,
	PMS_SET_SLOWER_THAN,
	PMS_SET_FENCE,
	PMS_SET_START,
	PMS_SET_THREADS,
	PMS_SET_SYMBOLS,
	PMS_SET_SAMPLE,
	PMS_SET_OUTPUT,
	PMS_SET_PROGRAM,
	PMS_SET_BUNDLE,
	PMS_SET_BUNDLE_PATH,
	PMS_SET_EVENTS,
	PMS_SET_ALLOW_ATTACH,
	/* Set by `pmshim run` as START_NS:PID:DIRECTORY, so that its processes know each other. */
	PMS_SET_RUN,
	PMS_SET_WINDOW,	  /* set by its --delay and --duration, as FROM_NS:UNTIL_NS */
	PMS_SET_RESOLVER, /* set by it for debug information: see question.h */
	PMS_SET_VALGRIND, /* set by its --valgrind, to any text */
	PMS_SETTINGS,
};

enum pms_log_level { PMS_LOG_QUIET, PMS_LOG_WARN, PMS_LOG_DEBUG };
enum pms_callgraph { PMS_CALLGRAPH_OFF, PMS_CALLGRAPH_HOOKED, PMS_CALLGRAPH_FULL };

struct pms_settings {
	const char *values[PMS_SETTINGS]; /* NULL when unset or empty */
	enum pms_log_level log;
	uint64_t run_start, run_pid; /* 0 outside `pmshim run` */

	/* Filled in by pms_settings_parse(). */
	struct pms_selectors selectors;
	const char *output, *fallback_output; /* see pms_template_parse() */
	enum pms_callgraph callgraph;
	bool detail, fenced, starts_off, sample_auto, allows_attach;
	bool writes_no_report; /* the tool that has attached writes it */
	uint64_t slower_than;  /* in ns, or 0 */
	uint32_t sample;       /* 1 with PMSHIM_SAMPLE=auto */
};

/* The name of the variable, such as PMSHIM_LOG. */
const char *pms_setting_name(enum pms_setting setting);
/* The words that it accepts, ending with NULL; or NULL if its value is free text. */
const char *const *pms_setting_words(enum pms_setting setting);

/* Copies the variables and sets the parser's directory. Prints nothing, and opens no file. */
void pms_settings_read(struct pms_settings *settings, char **environment,
		       struct pms_parser *parser);
/* Call after pms_settings_read(). A bad value gets a complaint, and is replaced by the default. */
void pms_settings_parse(struct pms_settings *settings, char **environment,
			struct pms_parser *parser);
