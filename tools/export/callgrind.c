/* Writes the Callgrind format, version 1. It needs a count for each call, so unhooked frames are
 * left out. */
#include <ctype.h>

#include "export/export.h"
#include "tool.h"

struct name {
	UT_hash_handle hh;
	const char *text;
	uint64_t kind;

	size_t number;
};

struct writer {
	struct export_context *context;
	struct name *names;
};

static void put_line(FILE *out, const char *label, const char *text)
{
	char *safe = printable(text);

	fprintf(out, "%s%s\n", label, safe);
	free(safe);
}

/* Writes a name in Callgrind's compressed form, "(id) name". Otherwise a name that begins with
 * "(1)" would be read as an id. Objects, files and functions are told apart by `kind`. */
static void put_name(struct writer *writer, const char *key, char kind, const char *text)
{
	struct name model = {.text = text, .kind = kind, .number = HASH_COUNT(writer->names) + 1};
	size_t number = TABLE_GET(writer->names, model, kind)->number;

	fprintf(writer->context->out, "%s=(%zu)", key, number);
	put_line(writer->context->out, number == model.number ? " " : "",
		 number != model.number ? ""
		 : *text		? text
					: "???");
}

/* Writes the function's object, file and name, and returns its source line. */
static int put_function(struct writer *writer, const struct branch *branch, bool is_called)
{
	struct source source = source_of(&writer->context->sources, branch->callee->function);

	put_name(writer, is_called ? "cob" : "ob", 'o', branch->callee->function->module);
	put_name(writer, is_called ? "cfi" : "fl", 'l', source.file ? source.file : "");
	put_name(writer, is_called ? "cfn" : "fn", 'n', branch->label);
	return source.line;
}

static void put_event_word(const struct export_context *context, int event)
{
	for (const char *c = export_event_name(context, event); *c; c++)
		fputc(isalnum((unsigned char)*c) ? *c : '_', context->out);
}

static void put_header(const struct export_context *context)
{
	FILE *out = context->out;

	fputs("# callgrind format\nversion: 1\ncreator: pmshim " PACKAGE_VERSION "\n", out);
	put_line(out, "cmd: ", context->profile->longest->program);
	for (size_t i = 0; i < context->event_count; i++) {
		char *caveat = export_caveat(context, context->events[i]);

		if (caveat)
			put_line(out, "desc: ", caveat);
		free(caveat);
	}
	fputs("positions: line\nevents:", out);
	for (size_t i = 0; i < context->event_count; i++) {
		fputc(' ', out);
		put_event_word(context, context->events[i]);
	}
	fputs("\nsummary:", out);
	for (size_t i = 0; i < context->event_count; i++) {
		uint64_t sum = 0;

		for (size_t k = 0; k < context->tree.count; k++)
			add_count(&sum, export_self(context, context->tree.branches[k],
						    context->events[i]));
		fprintf(out, " %lu", sum);
	}
	fputc('\n', out);
}

static void put_costs(const struct export_context *context, int line, const struct branch *branch,
		      bool inclusive)
{
	fprintf(context->out, "%d", line);
	for (size_t i = 0; i < context->event_count; i++)
		fprintf(context->out, " %lu",
			inclusive ? export_inclusive(branch, context->events[i])
				  : export_self(context, branch, context->events[i]));
	fputc('\n', context->out);
}

static void put_branch(struct writer *writer, const struct branch *branch)
{
	const struct branch *caller = branch->parent;
	FILE *out = writer->context->out;
	int from, to;

	fputc('\n', out);
	put_costs(writer->context, put_function(writer, branch, false), branch, false);
	while (caller && !caller->callee->function->file)
		caller = caller->parent;
	if (!caller)
		return;
	from = put_function(writer, caller, false);
	to = put_function(writer, branch, true);
	fprintf(out, "calls=%lu %d\n", branch->figures.calls, to);
	put_costs(writer->context, from, branch, true);
}

static void export_callgrind(struct export_context *context)
{
	struct writer writer = {context, NULL};

	put_header(context);
	for (size_t i = 0; i < context->tree.count; i++)
		if (context->tree.branches[i]->figures.calls)
			put_branch(&writer, context->tree.branches[i]);
	FREE_TABLE(writer.names, (void)0);
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.summary = "for callgrind_annotate and KCachegrind",
	.write = export_callgrind,
};
