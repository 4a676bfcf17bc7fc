#include "modules/patterns.h"

#include "modules/advice.h"
#include "segment/process.h"

#define WARNINGS_MAX 16

/* What became of each item of PMSHIM_SYMBOLS, by its position in the list. */
static struct pattern {
	struct pms_clues clues;
	struct pms_pattern_record *record;
	bool hooked; /* some function that it matched is hooked */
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

		patterns[pattern_count++].clues.item = item;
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

static bool is_unmatched(const struct pattern *pattern)
{
	return pattern->record && !pms_selector_has_matched(pattern->clues.item);
}

void pms_patterns_note_search(const struct pms_module *module)
{
	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++)
		if (is_unmatched(pattern))
			pms_advice_note_module(&pattern->clues, module);
}

static void add_advice(const struct pattern *pattern)
{
	char buffer[PMS_ADVICE_MAX];

	pms_advice_word(&pattern->clues, buffer);
	pattern->record->advice = pms_process_add_text(buffer);
}

bool pms_patterns_explain(const struct pms_selectors *list)
{
	const char *preset = NULL;
	bool awaits_module = false;
	size_t count = 0;

	for (const struct pms_selector *item = list->first; item; item = item->next) {
		struct pms_suggestion nearest[PMS_NEAREST] = {0};
		struct pms_clues clues = {.item = item, .nearest = nearest};
		char advice[PMS_ADVICE_MAX];

		if (item->excludes || (item->preset && item->preset == preset))
			continue;
		preset = item->preset;
		if (pms_selector_has_matched(item) || count++ >= WARNINGS_MAX)
			continue;
		for (const struct pms_module *module = pms_modules; module; module = module->next)
			if (PMS_LOADED(module))
				pms_advice_note_module(&clues, module);
		pms_advice_search(&(struct pms_clues *){&clues}, !preset);
		pms_advice_word(&clues, advice);
		awaits_module |= !clues.searched;
		pms_say("'%s': %s", preset ? preset : item->text,
			clues.searched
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
	struct pms_clues *unmatched[PMS_ADVICE_ITEMS_MAX];
	size_t count = 0, warnings = 0;

	pms_patterns_publish();
	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (is_unmatched(pattern) && !pattern->record->advice &&
		    !pattern->clues.item->preset && count < PMS_ADVICE_ITEMS_MAX &&
		    (pattern->clues.nearest =
			     PMS_POOL_NEW(&pms_module_pool, struct pms_suggestion, PMS_NEAREST)))
			unmatched[count++] = &pattern->clues;
	}
	pms_advice_search(unmatched, count);

	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (!is_unmatched(pattern))
			continue;
		if (!pattern->record->advice)
			add_advice(pattern);
		if (warn && !pattern->warned_unmatched && warnings++ < WARNINGS_MAX)
			pms_say("'%s': %s", pms_arena_text(&pms_arena, pattern->record->text),
				pms_arena_text(&pms_arena, pattern->record->advice));
		pattern->warned_unmatched |= warn;
	}
	if (warnings > WARNINGS_MAX)
		pms_say("PMSHIM_SYMBOLS: %zu more items match nothing; 'pmshim report' lists them",
			warnings - WARNINGS_MAX);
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

/* A reason about a variable has its own next step. */
static void say_refused(const struct pms_hook_record *record)
{
	const char *reason = pms_arena_text(&pms_arena, record->reason);

	pms_say("%s: not hooked: %s%s", pms_arena_text(&pms_arena, record->name), reason,
		*reason == '&' ? "" : "; hook its caller instead");
}

void pms_patterns_warn_refused(void)
{
	size_t warnings = 0;

	for (struct pattern *pattern = patterns; pattern < patterns + pattern_count; pattern++) {
		if (!pattern->refused || pattern->hooked || pattern->warned_refused)
			continue;
		pattern->warned_refused = true;
		if (warnings++ < WARNINGS_MAX)
			say_refused(pattern->refused);
	}
}
