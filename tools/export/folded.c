/* Folded stacks: a line for each path, with its self cost. */
#include "export/export.h"
#include "tool.h"

/* flamegraph.pl would take a number at the end of a name for a second count. */
static void put_path(FILE *out, const char *path)
{
	const char *space = strrchr(path, ' ');

	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		fprintf(out, "%.*s\\x20%s", (int)(space - path), path, space + 1);
	else
		fputs(path, out);
}

static void export_folded(struct export_context *context)
{
	char *caveat = export_caveat(context, context->chosen);

	for (size_t i = 0; i < context->tree.count; i++) {
		uint64_t self = export_self(context, context->tree.branches[i], context->chosen);
		char *path;

		if (!self)
			continue;
		path = branch_path(context->tree.branches[i]);
		put_path(context->out, path);
		fprintf(context->out, " %lu\n", self);
		free(path);
	}
	/* The format has no comments, so the caveat goes to stderr. */
	if (caveat)
		complain("%s", caveat);
	free(caveat);
}

const struct exporter folded_exporter = {
	.name = "folded",
	.summary = "for flamegraph.pl",
	.write = export_folded,
};
