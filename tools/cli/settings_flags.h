/* The rows of `run` and `attach` that set the library's variables. */
#pragma once

#include "cli/flags.h"

static inline struct choice callgraph_at(size_t index)
{
	return (struct choice){.name = pms_setting_words(PMS_SET_CALLGRAPH)[index]};
}

/* clang-format off */
#define FLAGS_OF_MEASURING \
	{.name = "symbols", \
	 .letter = 's', \
	 .value = "LIST", \
	 .parse = flag_add_to_variable, \
	 .setting = PMS_SET_SYMBOLS, \
	 .help = "functions: [!]PATTERN[@MODULE][/OPTION], @FILE or preset:NAME\n" \
		 "options: items=EXPR, callee=EXPR, name=EXPR, key=EXPR, count,\n" \
		 "label=EXPR, len=EXPR, fold, as=WORD, outer", \
	 .manual = "The functions to hook.\n" \
		   "With debug information, an expression may name parameters and fields,\n" \
		   "as in items=frame->count, and type:NAME chooses functions by a typedef."}, \
	{.name = "bundle", \
	 .letter = 'b', \
	 .value = "LIST", \
	 .parse = flag_add_to_variable, \
	 .setting = PMS_SET_BUNDLE, \
	 .completes = "bundles", \
	 .help = "from 'pmshim list bundles'; inst-and-clock is the default", \
	 .manual = "Bundles of events and metrics."}, \
	{.name = "events", \
	 .letter = 'e', \
	 .value = "LIST", \
	 .parse = flag_add_to_variable, \
	 .setting = PMS_SET_EVENTS, \
	 .completes = "events", \
	 .help = "events, as perf or libpfm4 names them"}, \
	{.name = "callgraph", \
	 .letter = 'g', \
	 .value = "HOW", \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_CALLGRAPH, \
	 .choice_at = callgraph_at, \
	 .help = "off, hooked (paths through hooked functions) or full"}, \
	{.name = "slower-than", \
	 .value = "TIME", \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_SLOWER_THAN, \
	 .help = "keep a trace of each call that takes longer, for 'report --slow'"}, \
	{.name = "detail", \
	 .letter = 'd', \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_DETAIL, \
	 .implies = "on", \
	 .help = "keep latency histograms, the slowest calls and cost by batch size"}

#define FLAGS_OF_OUTPUT \
	{.name = "output", \
	 .letter = 'o', \
	 .value = "PATH", \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_OUTPUT, \
	 .completes = "files", \
	 .help = "the report, with %p, %e, %h, %r, %q{VAR} and %%"}, \
	{.name = "quiet", \
	 .letter = 'q', \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_LOG, \
	 .implies = "quiet", \
	 .help = "no warnings and no summary (PMSHIM_LOG=quiet)"}, \
	{.name = "verbose", \
	 .letter = 'v', \
	 .parse = flag_set_variable, \
	 .setting = PMS_SET_LOG, \
	 .implies = "debug", \
	 .help = "say what the library does (PMSHIM_LOG=debug)"}
/* clang-format on */
