#include "inspect/item.h"

#include <stdlib.h>

#include "elf/names.h"
#include "inspect/fields.h"
#include "inspect/types.h"
#include "tool.h"

/* The parts of the item, as they were typed. */
struct parts {
	const char *pattern, *options;
	struct pms_pool pool;
};

struct resolved {
	const char *name, *options;
	uint64_t address;
};

static struct known_type {
	struct known_type *next;
	char *name, *signature;
} * known_types;

static char *copy_of(struct parts *parts, const char *text)
{
	return checked(pms_pool_copy(&parts->pool, text));
}

static const char *known_signature(const char *name)
{
	const struct known_type *type = known_types;

	while (type && strcmp(type->name, name) != 0)
		type = type->next;
	return type ? type->signature : NULL;
}

bool item_learn_type(const struct pms_selector *item, struct program_file *file)
{
	const char *scope = strrchr(item->pattern, ':'), *known = known_signature(item->pattern);
	struct known_type *type;
	char *signature;
	Dwarf_Die die;

	if (!debug_open(file) ||
	    !debug_find(file->debug, DEBUG_TYPEDEF, scope ? scope + 1 : item->pattern, &die) ||
	    !(signature = type_signature_of_typedef(&die)))
		return known;
	type = checked(malloc(sizeof(*type)));
	*type = (struct known_type){known_types, format_text("%s", item->pattern), signature};
	known_types = type;
	return true;
}

/* The suffixes with which GCC and LLVM rename a function that is otherwise unchanged. */
static bool is_clone(const struct pms_target *target)
{
	const char *name = target->symbol ? target->symbol->name : "";
	const char *suffix = name + pms_name_stem(name);
	size_t length = pms_starts_with(suffix, ".lto_priv.") ? strlen(".lto_priv.")
			: pms_starts_with(suffix, ".llvm.")   ? strlen(".llvm.")
							      : 0;

	return *suffix == '.' && strcmp(suffix, ".localalias") != 0 &&
	       (!length || strchr(suffix + length, '.'));
}

static char *resolve_expr(struct program_file *file, const struct pms_target *target,
			  const char *name, const char *text, char **problem)
{
	struct debug_function function = {
		.info = debug_open(file), .address = target->address, .is_clone = is_clone(target)};
	bool is_text = pms_equal_nocase(name, "name") || pms_equal_nocase(name, "label");

	if (function.info && debug_function(function.info, function.address, &function.die))
		return fields_resolve(&function, text,
				      pms_equal_nocase(name, "callee") ? FIELD_CALLEE
				      : is_text			       ? FIELD_NAME
								       : FIELD_INTEGER,
				      problem);
	*problem = format_text(
		"%s has no debug information for it; build with -g, install its debug package, or write the loads, as in [arg1+8]",
		file->names.name);
	return NULL;
}

/* Appends the option, with loads for its fields. Returns NULL, or an allocated problem. */
static char *add_option(struct parts *parts, struct program_file *file,
			const struct pms_target *target, char *option, char **options)
{
	char *expr, *problem = NULL;
	const char *name;

	if (pms_options_parse(&(struct pms_options){.as = NULL}, copy_of(parts, option),
			      &parts->pool) != pms_expr_needs_types) {
		append_text(options, "/%s", option);
		return NULL;
	}
	name = pms_trim(pms_parse_cut(&option, "="));
	expr = resolve_expr(file, target, name, pms_trim(option), &problem);
	if (expr)
		append_text(options, "/%s=%s", name, expr);
	free(expr);
	return problem;
}

/* What the library's parser would say of the rewritten options, allocated; or NULL. */
static char *check_options(struct parts *parts, const char *text)
{
	struct pms_options options = {.as = NULL};
	const char *problem = NULL;

	for (char *rest = copy_of(parts, text); rest && !problem;)
		problem = pms_options_parse(&options, pms_parse_cut(&rest, "/"), &parts->pool);
	if (!problem)
		problem = pms_options_check(&options);
	return problem ? format_text("%s", problem) : NULL;
}

/* Returns NULL after setting `problem`, unless that was set already. */
static const char *resolve_options(struct resolving *resolving, struct parts *parts,
				   const struct pms_target *target)
{
	char *options = format_text("%s", ""), *problem = NULL, buffer[PMS_NAME_MAX];
	struct pms_text function = PMS_TEXT(buffer);
	const char *kept;

	for (char *rest = parts->options ? copy_of(parts, parts->options) : NULL; rest && !problem;)
		problem = add_option(parts, resolving->file, target, pms_parse_cut(&rest, "/"),
				     &options);
	if (!problem)
		problem = check_options(parts, options);
	kept = problem ? NULL : copy_of(parts, options);
	if (problem && !resolving->problem) {
		pms_target_name(&function, target);
		resolving->problem = format_text(
			"%s: %s", buffer,
			debug_problem(resolving->file) ? debug_problem(resolving->file) : problem);
	}
	free(problem);
	free(options);
	return kept;
}

static void put_escaped(FILE *out, const char *text, size_t length)
{
	for (; length--; text++)
		fprintf(out, "%s%c", strchr("\\,/@*?[!", *text) ? "\\" : "", *text);
}

/* Offsets are right only for this file. */
static void put_module(const struct resolving *resolving)
{
	const char *name = resolving->file->names.real_name;

	if (resolving->for_any_module)
		fputc('*', resolving->out);
	else
		put_escaped(resolving->out, name, strlen(name));
}

static void end_item(const struct resolving *resolving, const char *options)
{
	fputc('@', resolving->out);
	put_module(resolving);
	fprintf(resolving->out, "%s,", options);
}

static void write_by_address(const struct resolving *resolving, const struct resolved *function)
{
	put_module(resolving);
	fprintf(resolving->out, "+0x%lx%s,", function->address, function->options);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct resolved *)a)->name, ((const struct resolved *)b)->name);
}

/* Writes an item for each function, sorted by name. The item `work` also matches work.isra.0, and
 * the last match wins, so the clone's own item must come later. Namesakes go by their addresses. */
static void write_each(const struct resolving *resolving, struct resolved *functions, size_t count)
{
	qsort(functions, count, sizeof(*functions), by_name);
	for (size_t i = 0; i < count; i++) {
		const struct resolved *function = &functions[i];

		if (resolving->item->address || (i && by_name(function, function - 1) == 0) ||
		    (i + 1 < count && by_name(function, function + 1) == 0)) {
			write_by_address(resolving, function);
			continue;
		}
		put_escaped(resolving->out, function->name, pms_name_unversioned(function->name));
		end_item(resolving, function->options);
	}
}

static enum item_result resolve_by_name(struct resolving *resolving, struct parts *parts,
					const struct pms_targets *targets,
					struct resolved *functions)
{
	bool alike = !resolving->item->address || resolving->item->kind == PMS_PATTERN_ADDRESS;

	for (size_t i = 0; i < targets->count; i++) {
		const struct pms_target *target = &targets->items[i];

		functions[i] = (struct resolved){target->symbol ? target->symbol->name : "",
						 resolve_options(resolving, parts, target),
						 target->address};
		if (!functions[i].options)
			return ITEM_FAILED;
		alike &= strcmp(functions[i].options, functions[0].options) == 0;
	}
	if (!alike || resolving->item->takes_symbol) {
		write_each(resolving, functions, targets->count);
	} else {
		fputs(parts->pattern, resolving->out);
		end_item(resolving, functions[0].options);
	}
	return ITEM_RESOLVED;
}

static bool has_signature(struct program_file *file, const struct pms_target *target,
			  const char *wanted)
{
	Dwarf_Die die;
	char *signature = !is_clone(target) && debug_function(file->debug, target->address, &die)
				  ? type_signature(&die)
				  : NULL;
	bool same = signature && strcmp(signature, wanted) == 0;

	free(signature);
	return same;
}

/*
 * Functions of one type take their arguments in the same places. So one that names a parameter
 * otherwise, or never uses it, gets the options of another.
 */
static enum item_result resolve_by_type(struct resolving *resolving, struct parts *parts,
					const struct pms_targets *targets,
					struct resolved *functions)
{
	const char *wanted = known_signature(resolving->item->pattern), *usual = NULL;
	size_t count = 0;

	for (size_t i = 0; i < targets->count; i++) {
		const struct pms_target *target = &targets->items[i];

		if (!has_signature(resolving->file, target, wanted))
			continue;
		functions[count] = (struct resolved){.address = target->address};
		functions[count].options = resolve_options(resolving, parts, target);
		usual = usual ? usual : functions[count].options;
		count++;
	}
	if (!usual)
		return count ? ITEM_FAILED : ITEM_ABSENT;
	for (size_t i = 0; i < count; i++) {
		if (!functions[i].options)
			functions[i].options = usual;
		write_by_address(resolving, &functions[i]);
	}
	return ITEM_RESOLVED;
}

/* The functions that the item alone would choose, with the list's exclusions. A type matches all.
 */
static struct pms_targets choose(const struct resolving *resolving, struct pms_pool *pool)
{
	struct pms_selectors list = {.names_functions = true};
	struct pms_matcher matcher;

	for (const struct pms_selector *item = resolving->list->first; item; item = item->next) {
		struct pms_selector *copy;

		if (item != resolving->item && !item->excludes)
			continue;
		copy = checked(pms_selectors_append(&list, item, pool));
		if (copy->kind == PMS_PATTERN_TYPE) {
			copy->kind = PMS_PATTERN_GLOB;
			copy->pattern = "*";
		}
	}
	if (!pms_matcher_init(&matcher, &list, pool))
		checked(NULL);
	return program_file_choose(resolving->file, &matcher);
}

static void split(struct parts *parts, const char *text)
{
	char *pattern = copy_of(parts, text), *end = pattern + pms_selector_pattern_length(pattern);
	char *options = end;

	pms_parse_cut(&options, "/");
	*end = '\0';
	parts->options = options;
	parts->pattern = pms_trim(pattern);
}

static enum item_result resolve_parts(struct resolving *resolving, struct parts *parts)
{
	struct pms_targets targets = choose(resolving, &parts->pool);
	struct resolved *functions =
		checked(PMS_POOL_NEW(&parts->pool, struct resolved, targets.count + 1));

	if (!targets.count)
		return ITEM_ABSENT;
	if (resolving->item->kind == PMS_PATTERN_TYPE)
		return resolve_by_type(resolving, parts, &targets, functions);
	return resolve_by_name(resolving, parts, &targets, functions);
}

enum item_result item_resolve(struct resolving *resolving)
{
	struct parts parts = {0};
	enum item_result result;

	if (!pms_selector_covers(resolving->item, &resolving->file->names))
		return ITEM_ABSENT;
	if (resolving->item->kind == PMS_PATTERN_TYPE) {
		if (!debug_open(resolving->file))
			return ITEM_UNAVAILABLE;
		if (!item_learn_type(resolving->item, resolving->file))
			return debug_problem(resolving->file) ? ITEM_UNAVAILABLE : ITEM_ABSENT;
	}
	split(&parts, resolving->item->text);
	result = resolve_parts(resolving, &parts);
	pms_pool_release(&parts.pool);
	if (result != ITEM_FAILED) {
		free(resolving->problem);
		resolving->problem = NULL;
	}
	return result;
}
