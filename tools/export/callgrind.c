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

/* The name of a function that has a hooked caller. */
struct called {
	UT_hash_handle hh;
	const char *name;
};

struct writer {
	struct export_context *context;
	struct name *names;
	struct called *called;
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

static const struct branch *hooked_caller(const struct branch *branch)
{
	do
		branch = branch->parent;
	while (branch && !branch->callee->function->file);
	return branch;
}

/* Readers know a function by its source file and name alone. */
static bool is_same_function(struct writer *writer, const struct branch *a, const struct branch *b)
{
	const char *first, *second;

	if (a->callee == b->callee)
		return true;
	if (a->callee->name != b->callee->name || strcmp(a->label, b->label) != 0)
		return false;
	first = source_of(&writer->context->sources, a->callee->function).file;
	second = source_of(&writer->context->sources, b->callee->function).file;
	return strcmp(first ? first : "", second ? second : "") == 0;
}

static bool is_recursive(struct writer *writer, const struct branch *branch)
{
	for (const struct branch *outer = hooked_caller(branch); outer;
	     outer = hooked_caller(outer))
		if (is_same_function(writer, branch, outer))
			return true;
	return false;
}

/* Writes the caller of a call that had no hooked one, and returns its source line. */
static int put_root(struct writer *writer)
{
	put_name(writer, "ob", 'o', "");
	put_name(writer, "fl", 'l', "");
	put_name(writer, "fn", 'n', "(no hooked caller)");
	return 0;
}

/*
 * Readers take a function's inclusive cost to be the sum of the calls to it, if there are any. So a
 * recursive call has no cost, since the outer call has it already; and a function that has a caller
 * anywhere needs one everywhere.
 */
static void put_branch(struct writer *writer, const struct branch *branch)
{
	const struct branch *caller = hooked_caller(branch);
	struct called model = {.name = branch->callee->name};
	FILE *out = writer->context->out;
	int from, to;

	fputc('\n', out);
	put_costs(writer->context, put_function(writer, branch, false), branch, false);
	if (!TABLE_FIND(writer->called, model, name))
		return;
	from = caller ? put_function(writer, caller, false) : put_root(writer);
	to = put_function(writer, branch, true);
	/* With a count of 0, the cost that follows would be read as the caller's own. */
	fprintf(out, "calls=%lu %d\n", PMS_MAX(branch->figures.calls, 1), to);
	if (is_recursive(writer, branch))
		fprintf(out, "%d 0\n", from);
	else
		put_costs(writer->context, from, branch, true);
}

static void export_callgrind(struct export_context *context)
{
	struct writer writer = {.context = context};
	const struct tree *tree = &context->tree;

	for (size_t i = 0; i < tree->count; i++) {
		struct called model = {.name = tree->branches[i]->callee->name};

		if (figures_are_used(&tree->branches[i]->figures) &&
		    hooked_caller(tree->branches[i]))
			TABLE_GET(writer.called, model, name);
	}
	put_header(context);
	for (size_t i = 0; i < tree->count; i++)
		if (figures_are_used(&tree->branches[i]->figures))
			put_branch(&writer, tree->branches[i]);
	FREE_TABLE(writer.names, (void)0);
	FREE_TABLE(writer.called, (void)0);
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.summary = "for callgrind_annotate and KCachegrind",
	.write = export_callgrind,
};
