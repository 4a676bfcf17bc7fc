#include "inspect/unmatched.h"

#include <stdlib.h>

#include "inspect/debug.h"
#include "inspect/item.h"
#include "tool.h"

/* A copy of the item's function name without its scope, or NULL if it is only a wildcard. */
static char *own_name(const struct pms_selector *item)
{
	const char *scope = strrchr(item->pattern, ':');
	size_t length;
	const char *word = pms_spelling_last_word(item->pattern, &length);

	if (item->kind == PMS_PATTERN_NAME || strchr(item->pattern, '('))
		return format_text("%.*s", (int)length, word);
	if (item->kind != PMS_PATTERN_GLOB || (scope && strchr(scope, '*')))
		return NULL;
	return format_text("%s", scope ? scope + 1 : item->pattern);
}

const char *unmatched_inlined(const struct pms_selector *item, struct program_file *files)
{
	char *name = item->preset ? NULL : own_name(item);
	bool found = false;

	for (struct program_file *file = files; file && name && !found; file = file->next)
		found = pms_selector_covers(item, &file->names) &&
			(item->module || !pms_module_is_runtime(&file->names)) &&
			debug_open(file) && debug_is_only_inlined(file->debug, name);
	free(name);
	return found ? "it exists only as inlined copies; mark it noinline, or hook its caller"
		     : NULL;
}

const char *unmatched_type(const struct pms_selector *item, struct program_file *files)
{
	for (struct program_file *file = files; file; file = file->next)
		if (!pms_module_is_runtime(&file->names) && item_learn_type(item, file))
			return NULL;
	if (debug_problem(files))
		return debug_problem(files);
	if (!debug_open(files))
		return "the program has no debug information; build with -g, or install its debug package";
	return "the program's debug information has no such typedef of a function; check the name, or build with -fno-eliminate-unused-debug-types";
}
