#include "inspect/rewrite.h"

#include <stdlib.h>

#include "inspect/debug.h"
#include "inspect/item.h"
#include "inspect/unmatched.h"
#include "tool.h"

struct rewrite {
	const struct pms_selectors *list;
	struct program_file *files;
	bool as_answer, for_one_module, more_may_come;

	FILE *out;
	bool failed;
	bool used_fallback;
};

bool rewrite_is_needed(const struct pms_selectors *list)
{
	const struct pms_selector *item = list->first;

	while (item && !item->needs_tool)
		item = item->next;
	return item;
}

static const char *subject_of(const struct pms_selector *item)
{
	return item->preset ? item->preset : item->text;
}

static bool has_fallback(const struct pms_selector *item)
{
	return item->next && item->next->is_fallback;
}

static void explain_absence(const struct rewrite *rewrite, const struct pms_selector *item)
{
	const char *cause = item->kind == PMS_PATTERN_TYPE
				    ? unmatched_type(item, rewrite->files)
				    : unmatched_inlined(item, rewrite->files);

	if (cause)
		complain("PMSHIM_SYMBOLS: '%.200s': %s", subject_of(item), cause);
	else
		complain(
			"PMSHIM_SYMBOLS: '%.200s': no function of %s or its libraries matches; check the name, or give the plug-in to 'pmshim list symbols'",
			subject_of(item), rewrite->files->names.name);
}

/* A plug-in or library may have functions of a type that only the program describes. */
static void learn_type(const struct rewrite *rewrite, const struct pms_selector *item)
{
	bool known = false;

	for (struct program_file *file = rewrite->files;
	     file && !known && item->kind == PMS_PATTERN_TYPE; file = file->next)
		if (!pms_module_is_runtime(&file->names))
			known = item_learn_type(item, file);
}

/* Returns whether the item matched. Sets each file's `is_unresolved`, for a fallback after it. */
static bool rewrite_in_file(struct rewrite *rewrite, const struct pms_selector *item,
			    struct program_file *file)
{
	struct resolving resolving = {rewrite->list,	       item,	     file,
				      rewrite->for_one_module, rewrite->out, NULL};
	enum item_result result;

	if (item->is_fallback && !file->is_unresolved)
		return false;
	result = item_resolve(&resolving);
	if (!item->is_fallback)
		file->is_unresolved = result == ITEM_UNAVAILABLE || result == ITEM_FAILED;
	rewrite->used_fallback |= item->is_fallback && result == ITEM_RESOLVED;
	if (result == ITEM_FAILED && !has_fallback(item)) {
		complain("PMSHIM_SYMBOLS: '%.200s': %s", subject_of(item), resolving.problem);
		rewrite->failed = !rewrite->for_one_module;
	}
	free(resolving.problem);
	return result >= ITEM_FAILED;
}

static void rewrite_item(struct rewrite *rewrite, const struct pms_selector *item)
{
	bool found = false;

	learn_type(rewrite, item);
	if (rewrite->as_answer)
		fprintf(rewrite->out, "%s\n", item->text);
	for (struct program_file *file = rewrite->files; file && !rewrite->failed;
	     file = file->next)
		found |= rewrite_in_file(rewrite, item, file);
	if (rewrite->as_answer)
		fputc('\n', rewrite->out);
	if (found || rewrite->more_may_come || item->preset || item->is_fallback ||
	    has_fallback(item))
		return;
	explain_absence(rewrite, item);
	rewrite->failed = true;
}

/* A preset keeps its name, unless some of it has to be rewritten. */
static const struct pms_selector *copy_plain(FILE *out, const struct pms_selector *first,
					     bool begins_preset)
{
	const struct pms_selector *last = first;

	while (begins_preset && last->next && last->next->preset == first->preset &&
	       !last->needs_tool)
		last = last->next;
	begins_preset &= !last->needs_tool;
	fprintf(out, "%s,", begins_preset ? first->preset : first->text);
	return begins_preset ? last : first;
}

static char *rewrite_all(struct rewrite *rewrite)
{
	const char *preset = NULL;
	char *text = NULL;
	size_t length = 0;

	rewrite->out = checked(open_memstream(&text, &length));
	for (const struct pms_selector *item = rewrite->list->first; item && !rewrite->failed;
	     item = item->next) {
		if (item->needs_tool)
			rewrite_item(rewrite, item);
		else if (!rewrite->as_answer)
			item = copy_plain(rewrite->out, item,
					  item->preset && item->preset != preset);
		preset = item->preset;
	}
	fclose(rewrite->out);
	if (rewrite->failed) {
		free(text);
		return NULL;
	}
	return checked(text);
}

char *rewrite_symbols(const struct pms_selectors *list, struct program_file *files)
{
	struct rewrite rewrite = {.list = list, .files = files};
	char *text = rewrite_all(&rewrite);

	if (text && rewrite.used_fallback)
		complain("PMSHIM_SYMBOLS: " PMS_FALLBACK_NOTE);
	if (text && *text) {
		text[strlen(text) - 1] = '\0';
		return text;
	}
	if (text && list->first)
		complain(
			"'%s': none of its functions is here; see what it needs with 'pmshim list presets'",
			subject_of(list->first));
	free(text);
	return NULL;
}

char *rewrite_answer_at_start(const struct pms_selectors *list, struct program_file *files,
			      bool more_may_come)
{
	return rewrite_all(&(struct rewrite){
		.list = list, .files = files, .as_answer = true, .more_may_come = more_may_come});
}

char *rewrite_answer(const struct pms_selectors *list, struct program_file *file)
{
	struct program_file *next = file->next;
	char *answer;

	file->next = NULL;
	answer = rewrite_all(&(struct rewrite){.list = list,
					       .files = file,
					       .as_answer = true,
					       .for_one_module = true,
					       .more_may_come = true});
	file->next = next;
	return answer;
}
