#include "modules/patterns.h"

#include "elf/names.h"
#include "segment/process.h"

#define NEAREST 3
#define COMPARED_MAX 96	   /* bytes of a name */
#define SUGGESTIONS_MAX 16 /* items that get them, which bounds the cost of a long wrong list */
#define ADVICE_MAX 512
#define NOT_NEAR UINT32_MAX

struct suggestion {
	unsigned distance;
	char name[COMPARED_MAX + 1];
};

/* What became of each item of PMSHIM_SYMBOLS, by its position in the list. */
static struct pattern {
	const struct pms_selector *selector;
	struct pms_pattern_record *record;
	struct suggestion *nearest; /* NEAREST of them, best first */
	bool searched;		    /* it applies to some module that was loaded */
	bool stripped;		    /* and one that it was probably meant for has no symbol table */
	bool hooked;		    /* some function that it matched is hooked */
	bool warned_refused, warned_unmatched;
	const struct pms_hook_record *refused; /* the first function it matched that is not */
} * patterns;
static size_t pattern_count;

bool pms_patterns_init(const struct pms_selectors *list)
{
	const char *preset = NULL;

	patterns = PMS_POOL_NEW(&pms_module_pool, struct pattern, list->count);
	for (const struct pms_selector *item = list->first; item && patterns; item = item->next) {
		struct pms_pattern_record record = {0};
		pms_ref ref;

		patterns[pattern_count++].selector = item;
		/*
		 * A preset lists functions of many versions and builds, so some are always missing.
		 * Its items share one record, which any of them can match.
		 */
		if (item->excludes || (item->preset && item->preset == preset))
			continue;
		preset = item->preset;
		record.text = pms_process_add_text(preset ? preset : item->text);
		ref = pms_arena_add(&pms_arena, &pms_header->patterns, &record, sizeof(record));
		patterns[item->position].record = pms_arena_at(&pms_arena, ref, sizeof(record));
	}
	return patterns;
}

/* The edit distance, ignoring case, or NOT_NEAR above `limit`. A * matches any text at no cost. */
static unsigned distance(const char *pattern, const char *name, size_t length, unsigned limit)
{
	unsigned row[COMPARED_MAX + 1];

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

static void suggest(struct suggestion *nearest, const char *name, unsigned score)
{
	int at = NEAREST;

	for (int i = 0; i < NEAREST; i++)
		if (strcmp(nearest[i].name, name) == 0)
			return;
	while (at > 0 && (!*nearest[at - 1].name || nearest[at - 1].distance > score))
		at--;
	if (at == NEAREST)
		return;
	memmove(&nearest[at + 1], &nearest[at], (NEAREST - 1 - at) * sizeof(*nearest));
	nearest[at].distance = score;
	pms_format(nearest[at].name, sizeof(nearest[at].name), "%s", name);
}

static void compare(struct pattern *pattern, const char *name, size_t length, bool in_program)
{
	const char *wanted = pattern->selector->pattern;
	size_t size = strlen(wanted);
	unsigned limit = PMS_MIN(1 + size / 4, 4), edits = NOT_NEAR;

	if (pattern->selector->kind == PMS_PATTERN_GLOB ||
	    (length <= size + limit && size <= length + limit))
		edits = distance(wanted, name, length, limit);
	/* A substring is near too: `parse` of ns::Parser::parse, or `lookup` of ip4_lookup. */
	if (edits == NOT_NEAR && size >= 4 && strstr(name, wanted))
		edits = limit;
	if (edits != NOT_NEAR)
		suggest(pattern->nearest, name, 2 * edits + !in_program);
}

static void search_module(const struct pms_module *module, struct pattern **covering, size_t count)
{
	const struct pms_object *object = &module->object;

	for (size_t i = 0; i < object->symbol_count; i++) {
		const char *symbol = object->symbols[i].name;
		char buffer[COMPARED_MAX + 1];
		struct pms_text name = PMS_TEXT(buffer);

		if (!pms_name_demangle(&name, symbol, false))
			pms_text_put(&name, symbol, pms_name_stem(symbol));
		for (size_t p = 0; p < count && !name.cut && name.length; p++)
			if (object->symbols[i].type != STT_NOTYPE)
				compare(covering[p], buffer, name.length, module->names.is_program);
	}
}

static bool is_unmatched(const struct pattern *pattern)
{
	return pattern->record && !pms_selector_has_matched(pattern->selector);
}

void pms_patterns_note_search(const struct pms_module *module)
{
	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (is_unmatched(pattern) &&
		    pms_selector_covers(pattern->selector, &module->names)) {
			pattern->searched = true;
			pattern->stripped |= module->object.stripped && (module->names.is_program ||
									 pattern->selector->module);
		}
	}
}

/* Reads the symbols again, so that a run in which everything matches never pays for suggestions. */
static void find_nearest(struct pattern **unmatched, size_t count)
{
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		struct pattern *covering[SUGGESTIONS_MAX];
		size_t wanted = 0;

		for (size_t i = 0; i < count && PMS_LOADED(module) && !module->internal; i++)
			if (pms_selector_covers(unmatched[i]->selector, &module->names))
				covering[wanted++] = unmatched[i];
		if (!wanted)
			continue;
		if (module->names.is_program || !module->object.stripped)
			pms_object_open(&module->object, module->path);
		if (pms_object_list(&module->object))
			search_module(module, covering, wanted);
		pms_object_close(&module->object);
	}
}

static void word_advice(const struct pattern *pattern, char *buffer)
{
	struct pms_text advice = pms_text_over(buffer, ADVICE_MAX);

	if (pattern->selector->preset) {
		pms_text_add(
			&advice,
			"none of its functions is here; see what it needs with 'pmshim list presets'");
	} else if (!pattern->searched) {
		pms_text_add(&advice, "no module of that name was loaded; check it with ldd");
	} else if (pattern->nearest && *pattern->nearest[0].name) {
		pms_text_add(&advice, "no function matches; the nearest names are");
		for (int i = 0; i < NEAREST && *pattern->nearest[i].name; i++)
			pms_text_add(&advice, "%s %s", i ? "," : "", pattern->nearest[i].name);
	} else {
		pms_text_add(
			&advice, "no function matches, and no name is near; %s",
			pattern->stripped
				? "the file is stripped, so install its debug symbols or give an address"
				: "look for it with nm: it may have been inlined");
	}
}

static void add_advice(const struct pattern *pattern)
{
	char buffer[ADVICE_MAX];

	word_advice(pattern, buffer);
	pattern->record->advice = pms_process_add_text(buffer);
}

bool pms_patterns_explain(const struct pms_selectors *list)
{
	const char *preset = NULL;
	bool awaits_module = false;
	size_t count = 0;

	for (const struct pms_selector *item = list->first; item; item = item->next) {
		struct suggestion nearest[NEAREST] = {0};
		struct pattern pattern = {.selector = item, .nearest = nearest};
		char advice[ADVICE_MAX];

		if (item->excludes || (item->preset && item->preset == preset))
			continue;
		preset = item->preset;
		if (pms_selector_has_matched(item) || count++ >= SUGGESTIONS_MAX)
			continue;
		for (const struct pms_module *module = pms_modules; module; module = module->next) {
			if (PMS_LOADED(module) && pms_selector_covers(item, &module->names)) {
				pattern.searched = true;
				pattern.stripped |= module->object.stripped &&
						    (module->names.is_program || item->module);
			}
		}
		if (!preset)
			find_nearest(&(struct pattern *){&pattern}, 1);
		word_advice(&pattern, advice);
		awaits_module |= !pattern.searched;
		pms_say("'%s': %s", preset ? preset : item->text,
			pattern.searched
				? advice
				: "no module of that name is loaded yet; it will be hooked when one is");
	}
	return awaits_module;
}

void pms_patterns_publish(void)
{
	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++)
		if (pattern->record && !pattern->record->matched)
			pattern->record->matched = !is_unmatched(pattern);
}

void pms_patterns_prepare_report(bool warn)
{
	struct pattern *unmatched[SUGGESTIONS_MAX];
	size_t count = 0, warnings = 0;

	pms_patterns_publish();
	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (is_unmatched(pattern) && !pattern->record->advice &&
		    !pattern->selector->preset && count < SUGGESTIONS_MAX &&
		    (pattern->nearest = PMS_POOL_NEW(&pms_module_pool, struct suggestion, NEAREST)))
			unmatched[count++] = pattern;
	}
	find_nearest(unmatched, count);

	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (!is_unmatched(pattern))
			continue;
		if (!pattern->record->advice)
			add_advice(pattern);
		if (warn && !pattern->warned_unmatched && warnings++ < SUGGESTIONS_MAX)
			pms_say("'%s': %s", pms_arena_text(&pms_arena, pattern->record->text),
				pms_arena_text(&pms_arena, pattern->record->advice));
		pattern->warned_unmatched |= warn;
	}
	if (warnings > SUGGESTIONS_MAX)
		pms_say("PMSHIM_SYMBOLS: %zu more items match nothing; 'pmshim report' lists them",
			warnings - SUGGESTIONS_MAX);
}

void pms_patterns_note_hooks(const struct pms_module *module)
{
	for (size_t i = 0; i < module->hook_count; i++) {
		const struct pms_module_hook *entry = &module->hooks[i];
		struct pattern *pattern =
			entry->selector ? &patterns[entry->selector->position] : NULL;

		if (pattern && entry->scope.record->method != PMS_METHOD_REFUSED)
			pattern->hooked = true;
		else if (pattern && !pattern->refused)
			pattern->refused = entry->scope.record;
	}
}

void pms_patterns_warn_refused(void)
{
	size_t warnings = 0;

	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (!pattern->refused || pattern->hooked || pattern->warned_refused)
			continue;
		pattern->warned_refused = true;
		if (warnings++ < SUGGESTIONS_MAX)
			pms_say("%s: not hooked: %s; hook its caller instead",
				pms_arena_text(&pms_arena, pattern->refused->name),
				pms_arena_text(&pms_arena, pattern->refused->reason));
	}
}
