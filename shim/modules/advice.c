#include "modules/advice.h"

#include "config/glob.h"
#include "elf/minidebug.h"
#include "elf/names.h"
#include "elf/variables.h"

#define NOT_NEAR UINT32_MAX

void pms_advice_note_module(struct pms_clues *clues, const struct pms_module *module)
{
	if (!pms_selector_covers(clues->item, &module->names))
		return;
	clues->searched = true;
	clues->stripped |=
		module->object.stripped && (module->names.is_program || clues->item->module);
}

/* The edit distance, ignoring case, or NOT_NEAR above `limit`. A * matches any text at no cost. */
static unsigned distance(const char *pattern, const char *name, size_t length, unsigned limit)
{
	unsigned row[PMS_NEAREST_NAME_MAX + 1];

	for (size_t i = 0; i <= length; i++)
		row[i] = i;
	for (; *pattern; pattern++) {
		unsigned diagonal = row[0], least = row[0] += *pattern != '*';

		for (size_t i = 1; i <= length; i++) {
			bool same =
				*pattern == '?' || pms_lower(*pattern) == pms_lower(name[i - 1]);
			unsigned above = row[i], either = PMS_MIN(above, row[i - 1]);

			row[i] = *pattern == '*' ? either : PMS_MIN(diagonal + !same, either + 1);
			diagonal = above;
			least = PMS_MIN(least, row[i]);
		}
		if (least > limit)
			return NOT_NEAR;
	}
	return row[length] <= limit ? row[length] : NOT_NEAR;
}

static void suggest(struct pms_suggestion *nearest, const char *name, unsigned score)
{
	int at = PMS_NEAREST;

	for (int i = 0; i < PMS_NEAREST; i++)
		if (strcmp(nearest[i].name, name) == 0)
			return;
	while (at > 0 && (!*nearest[at - 1].name || nearest[at - 1].distance > score))
		at--;
	if (at == PMS_NEAREST)
		return;
	memmove(&nearest[at + 1], &nearest[at], (PMS_NEAREST - 1 - at) * sizeof(*nearest));
	nearest[at].distance = score;
	pms_format(nearest[at].name, sizeof(nearest[at].name), "%s", name);
}

static unsigned edits_to(const struct pms_selector *item, const char *name, size_t length)
{
	size_t size = strlen(item->pattern);
	unsigned limit = PMS_MIN(1 + size / 4, 4), edits = NOT_NEAR;

	if (length <= PMS_NEAREST_NAME_MAX &&
	    (item->kind == PMS_PATTERN_GLOB || (length <= size + limit && size <= length + limit)))
		edits = distance(item->pattern, name, length, limit);
	/* A substring is near too: `parse` of ns::Parser::parse, or `lookup` of ip4_lookup. */
	return edits == NOT_NEAR && size >= 4 && strstr(name, item->pattern) ? limit : edits;
}

/* Whether the two differ only in their scopes, template arguments or parameters. */
static bool have_same_word(const char *a, const char *b)
{
	size_t a_length, b_length;

	a = pms_spelling_last_word(a, &a_length);
	b = pms_spelling_last_word(b, &b_length);
	return a_length && a_length == b_length && memcmp(a, b, a_length) == 0;
}

/* The name is offered as the item would have to be written: with parameters if that has them. */
static void offer(struct pms_clues *clues, const char *symbol, unsigned score)
{
	char buffers[2][PMS_NAME_MAX];
	struct pms_text full = PMS_TEXT(buffers[0]), simple = PMS_TEXT(buffers[1]);

	if (!(strchr(clues->item->pattern, '(') ? pms_name_signature(&full, symbol)
						: pms_name_demangle(&full, symbol, false)))
		pms_text_put(&full, symbol, pms_name_stem(symbol));
	pms_spelling_simplify(&simple, full.data);
	full = PMS_TEXT(buffers[0]);
	pms_spelling_elide(&full, simple.data,
			   simple.length > PMS_NEAREST_NAME_MAX ? 0 : UINT32_MAX);
	if (full.length <= PMS_NEAREST_NAME_MAX)
		suggest(clues->nearest, full.data, score);
}

static void compare(struct pms_clues *clues, const struct pms_module *module, const char *symbol,
		    const struct pms_text *name)
{
	unsigned edits = edits_to(clues->item, name->data, name->length);

	if (pms_name_is_mangled(symbol) && have_same_word(clues->item->pattern, name->data))
		edits = PMS_MIN(edits, 1U);
	if (edits != NOT_NEAR)
		offer(clues, symbol, 2 * edits + !module->names.is_program);
}

static bool matches(const struct pms_selector *item, const char *name)
{
	return item->kind == PMS_PATTERN_GLOB ? pms_glob_match(item->pattern, name)
					      : strcmp(item->pattern, name) == 0;
}

static void search_symbols(const struct pms_module *module, struct pms_clues **all, size_t count,
			   const bool *covers, bool demangles)
{
	const struct pms_object *object = &module->object;

	for (const struct pms_symbol *symbol = object->symbols;
	     symbol < object->symbols + object->symbol_count; symbol++) {
		char buffer[PMS_NAME_MAX];
		struct pms_text name = PMS_TEXT(buffer);

		if (!demangles || !pms_name_demangle(&name, symbol->name, false))
			pms_text_put(&name, symbol->name, pms_name_stem(symbol->name));
		for (size_t i = 0; i < count && name.length && symbol->type != STT_NOTYPE; i++) {
			if (covers[i])
				compare(all[i], module, symbol->name, &name);
			else if (!all[i]->elsewhere && matches(all[i]->item, buffer))
				all[i]->elsewhere = module;
		}
	}
}

static void search_module(struct pms_module *module, struct pms_clues **all, size_t count)
{
	bool covers[PMS_ADVICE_ITEMS_MAX], any = false;

	for (size_t i = 0; i < count; i++)
		any |= covers[i] = pms_selector_covers(all[i]->item, &module->names);
	/* Of a runtime that no item applies to, the exports are enough. */
	any |= !pms_module_is_runtime(&module->names);
	if (any && (module->names.is_program || !module->object.stripped))
		pms_object_open(&module->object, module->path);
	for (size_t i = 0; i < count; i++)
		all[i]->is_variable |=
			covers[i] && all[i]->item->kind == PMS_PATTERN_NAME &&
			pms_variable_find(&module->object, all[i]->item->pattern).count;
	if (pms_object_list(&module->object))
		search_symbols(module, all, count, covers, any);
	pms_object_close(&module->object);
}

void pms_advice_search(struct pms_clues **all, size_t count)
{
	for (struct pms_module *module = pms_modules; module && count; module = module->next)
		if (PMS_LOADED(module) && !module->internal)
			search_module(module, all, count);
}

static void word_nearest(const struct pms_clues *clues, struct pms_text *advice)
{
	const char *stripped =
		"the file is stripped, so install its debug symbols or give an address" PMS_MINIDEBUG_ADVICE;

	if (!clues->nearest || !*clues->nearest[0].name) {
		pms_text_add(advice, "no function matches, and no name is near; %s",
			     clues->stripped
				     ? stripped
				     : "check the name with 'pmshim list symbols PROGRAM ITEM'");
		return;
	}
	pms_text_add(advice, "no function matches; the nearest names are");
	for (int i = 0; i < PMS_NEAREST && *clues->nearest[i].name; i++)
		pms_text_add(advice, "%s %s", i ? "," : "", clues->nearest[i].name);
	if (clues->stripped)
		pms_text_add(advice, "; if it is none of those, %s", stripped);
}

void pms_advice_word(const struct pms_clues *clues, char *buffer)
{
	struct pms_text advice = pms_text_over(buffer, PMS_ADVICE_MAX);
	const struct pms_selector *item = clues->item;
	const char *other = clues->elsewhere ? clues->elsewhere->names.name : NULL;

	if (item->preset)
		pms_text_add(
			&advice,
			"none of its functions is here; see what it needs with 'pmshim list presets'");
	else if (!clues->searched && other)
		pms_text_add(
			&advice,
			"no module of that name was loaded, but %s has such a function; write @%s",
			other, other);
	else if (!clues->searched)
		pms_text_add(&advice, "no module of that name was loaded; check it with ldd");
	else if (other && item->module)
		pms_text_add(&advice,
			     "no function matches in that module, but one does in %s; write @%s",
			     other, other);
	else if (other)
		pms_text_add(&advice,
			     "no function matches except in %s, which a glob must name; add @%s",
			     other, other);
	else if (clues->is_variable)
		pms_text_add(
			&advice,
			"it is a variable, not a function; for a function pointer, hook its caller with callee=");
	else if (item->needs_tool)
		pms_text_add(
			&advice,
			"it was resolved for no function of any module that was loaded; check it with 'pmshim list symbols FILE ITEM'");
	else
		word_nearest(clues, &advice);
}
