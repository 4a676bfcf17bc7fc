/* Gives the lines of a rollup labels that tell them apart. */
#include "elf/names.h"
#include "elf/spelling.h"
#include "model/rollup.h"
#include "model/shorten.h"
#include "tool.h"

/* A label for functions that share a name: an overload's has its parameters, and a static
 * function's its address. */
static char *distinct_name(const struct callee *callee)
{
	const struct function *function = callee->function;
	char buffer[PMS_NAME_MAX];
	struct pms_text full = PMS_TEXT(buffer);

	if (!callee->key && !function->ordinal &&
	    pms_name_demangle(&full, function->symbol, true) && strcmp(buffer, function->name) != 0)
		return format_text("%s", buffer);
	return format_text("%s@%s", callee->name, function->address);
}

/* A function that has items in only some of the reports has two lines, which are one namesake. */
static bool is_twin_without_items(const struct profile *profile, const struct section *section,
				  const struct line *line)
{
	return section_line(section, profile_callee_with_items(profile, line->callee));
}

static struct short_name short_name_of(struct line *line)
{
	return (struct short_name){.full = line->full_label,
				   .length = strlen(line->callee->key ? line->callee->function->name
								      : line->full_label),
				   .group = line->module,
				   .shortened = &line->label};
}

static void shorten_labels(struct section *section)
{
	struct short_name *names;
	bool any_is_long = false;
	size_t count = 0;

	TABLE_EACH(section->callees, line) {
		any_is_long |= name_is_long(short_name_of(line));
		count++;
	}
	if (!any_is_long)
		return;
	names = checked(calloc(count, sizeof(*names)));
	count = 0;
	TABLE_EACH(section->callees, line)
		names[count++] = short_name_of(line);
	shorten_names(names, count);
	free(names);
}

static void mark_cut_key(struct line *line)
{
	if (line->label == line->full_label)
		line->label = format_text("%s", line->full_label);
	append_text(&line->label, PMS_ELLIPSIS);
}

void section_label(const struct profile *profile, struct section *section)
{
	struct namesakes {
		UT_hash_handle hh;
		const char *name, *module;

		size_t count;
	} *all = NULL;
	bool has_cut_keys = false;

	TABLE_EACH(section->callees, line) {
		struct namesakes model = {.name = line->name, .module = line->module};

		has_cut_keys |= line->callee->is_cut;
		if (line->callee->has_namesakes)
			TABLE_GET(all, model, module)->count +=
				!is_twin_without_items(profile, section, line) &&
				!line->callee->function->is_inlined;
	}
	TABLE_EACH(section->callees, line) {
		struct namesakes model = {.name = line->name, .module = line->module};
		char *label = NULL;

		if (line->callee->function->is_inlined)
			label = format_text("%s (inlined)", line->name);
		else if (line->callee->has_namesakes && TABLE_GET(all, model, module)->count > 1)
			label = distinct_name(line->callee);
		if (is_twin_without_items(profile, section, line))
			append_text(&label, "%s (no items)", label ? "" : line->name);
		if (label)
			line->label = line->full_label = label;
	}
	FREE_TABLE(all, (void)0);
	shorten_labels(section);
	TABLE_EACH(has_cut_keys ? section->callees : NULL, line)
		if (line->callee->is_cut)
			mark_cut_key(line);
}
