#include "inspect/rewrite.h"

#include <stdio.h>
#include <stdlib.h>

#include "elf/names.h"
#include "inspect/fields.h"
#include "tool.h"

#define VARIABLE_MAX (127 * PMS_KIB) /* Linux limits one variable to 128 KiB */

/* The rewriting of one item of PMSHIM_SYMBOLS that names fields. */
struct rewrite {
	const struct pms_selector *item;
	const char *pattern, *options; /* as they were typed */
	struct pms_pool *pool;
	FILE *out;
};

struct resolved {
	const char *name, *options;
};

bool rewrite_is_needed(const struct pms_selectors *list)
{
	const struct pms_selector *item = list->first;

	while (item && !item->has_fields)
		item = item->next;
	return item;
}

static char *copy_of(const struct rewrite *rewrite, const char *text)
{
	return checked(pms_pool_copy(rewrite->pool, text));
}

static char *resolve_path(struct field_request *request, struct program_file *file, char **problem)
{
	request->info = debug_open(file);
	if (request->info && debug_function(request->info, request->address, &request->function))
		return fields_resolve(request, problem);
	*problem = format_text(
		"%s has no debug information for it; build with -g, install its debug package, or write the loads, as in [arg1+8]",
		file->names.name);
	return NULL;
}

/* Appends the option, with loads for its fields. */
static bool add_option(const struct rewrite *rewrite, struct program_file *file,
		       const struct pms_target *target, char *option, struct pms_text *options)
{
	const char *symbol = target->symbol ? target->symbol->name : "", *name;
	struct field_request request = {.address = target->address,
					.is_clone = pms_name_stem(symbol) !=
						    pms_name_unversioned(symbol)};
	char *expr, *problem, buffer[PMS_NAME_MAX];
	struct pms_text function = PMS_TEXT(buffer);

	if (pms_options_parse(&(struct pms_options){0}, copy_of(rewrite, option)) !=
	    pms_options_need_types) {
		pms_text_add(options, "/%s", option);
		return true;
	}
	name = pms_trim(pms_parse_cut(&option, "="));
	request.path = pms_trim(pms_parse_cut(&option, ":"));
	request.type = option ? pms_trim(option) : NULL;
	request.use = pms_equal_nocase(name, "callee") ? FIELD_CALLEE
		      : pms_equal_nocase(name, "name") ? FIELD_NAME
						       : FIELD_INTEGER;
	expr = resolve_path(&request, file, &problem);
	pms_target_name(&function, target);
	if (expr)
		pms_text_add(options, "/%s=%s", name, expr);
	else
		complain("PMSHIM_SYMBOLS: '%.200s': %s: %s", rewrite->item->text, buffer,
			 debug_problem(file) ? debug_problem(file) : problem);
	free(expr);
	free(problem);
	return !problem;
}

static const char *resolve_options(const struct rewrite *rewrite, struct program_file *file,
				   const struct pms_target *target)
{
	char buffer[2 * PMS_SELECTOR_MAX];
	struct pms_text options = PMS_TEXT(buffer);

	for (char *rest = copy_of(rewrite, rewrite->options); rest;)
		if (!add_option(rewrite, file, target, pms_parse_cut(&rest, "/"), &options))
			return NULL;
	return copy_of(rewrite, buffer);
}

static void put_escaped(FILE *out, const char *text, size_t length)
{
	for (; length--; text++)
		fprintf(out, "%s%c", strchr("\\,/@*?[!", *text) ? "\\" : "", *text);
}

/* Ends the item with @MODULE, because the offsets are right only for this file. */
static void end_item(const struct rewrite *rewrite, const struct program_file *file,
		     const char *options)
{
	fputc('@', rewrite->out);
	put_escaped(rewrite->out, file->names.real_name, strlen(file->names.real_name));
	fprintf(rewrite->out, "%s,", options);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct resolved *)a)->name, ((const struct resolved *)b)->name);
}

/* Writes an item for each function, sorted by name. The item `work` also matches work.isra.0, and
 * the last match wins, so the clone's own item must come later. */
static bool write_each(const struct rewrite *rewrite, const struct program_file *file,
		       struct resolved *functions, size_t count)
{
	qsort(functions, count, sizeof(*functions), by_name);
	for (const struct resolved *function = functions; function < functions + count;
	     function++) {
		if (function > functions && by_name(function, function - 1) == 0 &&
		    strcmp(function->options, function[-1].options) != 0) {
			complain(
				"PMSHIM_SYMBOLS: '%.200s': %s: several functions have this name, with different types; give the address of one",
				rewrite->item->text, function->name);
			return false;
		}
		put_escaped(rewrite->out, function->name, pms_name_unversioned(function->name));
		end_item(rewrite, file, function->options);
	}
	return true;
}

static bool rewrite_in_file(const struct rewrite *rewrite, struct program_file *file,
			    const struct pms_targets *targets)
{
	struct resolved *functions =
		checked(PMS_POOL_NEW(rewrite->pool, struct resolved, targets->count));
	bool alike = true;

	for (size_t i = 0; i < targets->count; i++) {
		const struct pms_target *target = &targets->items[i];

		functions[i].name = target->symbol ? target->symbol->name : "";
		functions[i].options = resolve_options(rewrite, file, target);
		if (!functions[i].options)
			return false;
		alike &= strcmp(functions[i].options, functions[0].options) == 0;
	}
	if (!alike)
		return write_each(rewrite, file, functions, targets->count);
	fputs(rewrite->pattern, rewrite->out);
	end_item(rewrite, file, functions[0].options);
	return true;
}

/* A list of just this item and the original list's exclusions. */
static struct pms_selectors alone(const struct rewrite *rewrite, const struct pms_selectors *list)
{
	struct pms_selectors part = {.names_functions = true};
	struct pms_selector **link = &part.first;

	for (const struct pms_selector *item = list->first; item; item = item->next) {
		if (item != rewrite->item && !item->excludes)
			continue;
		part.last = *link = checked(PMS_POOL_NEW(rewrite->pool, struct pms_selector, 1));
		*part.last = *item;
		part.last->position = part.count++;
		link = &part.last->next;
	}
	*link = NULL;
	return part;
}

static bool rewrite_item(struct rewrite *rewrite, const struct pms_selectors *list,
			 struct program_file *files)
{
	char *pattern = copy_of(rewrite, rewrite->item->text);
	char *options = pattern + pms_selector_pattern_length(pattern);
	struct pms_selectors part = alone(rewrite, list);
	const char *program = files->names.name;
	struct pms_matcher matcher;
	bool found = false;

	pms_parse_cut(&options, "/");
	pattern[pms_selector_pattern_length(pattern)] = '\0';
	rewrite->options = options;
	rewrite->pattern = pms_trim(pattern);
	if (!pms_matcher_init(&matcher, &part, rewrite->pool))
		checked(NULL);
	for (struct program_file *file = files; file; file = file->next) {
		struct pms_targets targets = program_file_choose(file, &matcher);

		if (targets.count && !rewrite_in_file(rewrite, file, &targets))
			return false;
		found |= targets.count;
	}
	if (!found)
		complain(
			"PMSHIM_SYMBOLS: '%.200s': no function of %s or its libraries matches; for a plug-in or a later program, use the loads that 'pmshim list symbols FILE ITEM' prints",
			rewrite->item->text, program);
	return found;
}

char *rewrite_symbols(const struct pms_selectors *list, struct program_file *files)
{
	struct pms_pool pool = {0};
	const char *preset = NULL;
	char *text = NULL;
	size_t length = 0;
	FILE *out = checked(open_memstream(&text, &length));
	bool good = true;

	for (const struct pms_selector *item = list->first; item && good; item = item->next) {
		if (item->has_fields)
			good = rewrite_item(
				&(struct rewrite){.item = item, .pool = &pool, .out = out}, list,
				files);
		else if (!item->preset || item->preset != preset)
			fprintf(out, "%s,", item->preset ? item->preset : item->text);
		preset = item->preset;
	}
	fclose(out);
	pms_pool_release(&pool);
	if (good && length > VARIABLE_MAX)
		complain(
			"PMSHIM_SYMBOLS: with its fields resolved it is over 127 KiB; give 'pmshim list symbols' the items with fields, and put its loads in the @FILE");
	if (!good || !length || length > VARIABLE_MAX) {
		free(text);
		return NULL;
	}
	text[length - 1] = '\0';
	return text;
}
