#include "render/next_step.h"

#include "config/files.h"
#include "config/glob.h"
#include "config/selectors.h"
#include "elf/names.h"
#include "tool.h"

#define MOST_BY_SELF 5
#define MOST_NAMED 8
#define LEAST_SELF_SHARE 0.02
#define LEAST_TOTAL_SHARE 0.1
#define SHORT_CALL_NS 250
#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool consists_of(const char *text, const char *characters)
{
	return !text[strspn(text, characters)];
}

/* Appends a space and the word, quoted if a shell needs that. */
static void add_word(char **text, const char *word)
{
	char *safe = printable(word);
	bool is_printable = strcmp(safe, word) == 0;

	free(safe);
	if (*word && consists_of(word, ALPHANUMERIC "_-+.,/:=@%")) {
		append_text(text, " %s", word);
		return;
	}
	append_text(text, is_printable ? " '" : " $'");
	for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
		if (is_printable)
			append_text(text, *c == '\'' ? "'\\''" : "%c", *c);
		else
			append_text(text,
				    *c < ' ' || *c > '~' || strchr("'\\", *c) ? "\\x%02x" : "%c",
				    *c);
	}
	append_text(text, "'");
}

char *quote_command(const char *const *words, size_t count)
{
	char *text = format_text("%s", "");

	for (size_t i = 0; i < count && words[i]; i++)
		add_word(&text, words[i]);
	return text;
}

void append_plain_item(char **items, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		append_text(items, strchr("\\*?[,/@!# ", text[i]) ? "\\%c" : "%c", text[i]);
}

static void add_item(char **items, const struct rollup *rollup, const struct line *line)
{
	struct sums time = figures_sums(&line->figures, rollup->time);
	const struct function *function = line->callee->function;
	bool is_plain = consists_of(function->name, ALPHANUMERIC "_:.") &&
			strcmp(line->label, function->name) == 0;
	const char *name = is_plain ? function->name : function->symbol;

	append_text(items, *items ? "," : "%s", "");
	append_plain_item(items, name, pms_name_stem(name));
	if (function->module != rollup->profile->longest->program) {
		append_text(items, "@");
		append_plain_item(items, function->module, strlen(function->module));
	}
	/* Timing so short a call would slow the program down, and tell little. */
	if ((function->is_too_hot || function->is_entry_only) &&
	    time.total < SHORT_CALL_NS * time.measured)
		append_text(items, "/count");
}

static double share_of(const struct rollup *rollup, const struct line *line, bool with_callees)
{
	struct sums samples = figures_sums(&line->figures, rollup->samples);

	return (double)(with_callees ? samples.total : samples.self) /
	       (double)rollup->sections->all_samples;
}

/* Whether a caller is worth naming although its own code takes little time. */
static bool is_busy_caller(const struct rollup *rollup, const struct line *line)
{
	return share_of(rollup, line, true) >= LEAST_TOTAL_SHARE &&
	       !line->callee->function->is_too_hot && line->figures.calls;
}

/* The functions with the most self time, and then those that were worth hooking. NULL if none can
 * be hooked. */
static char *choose_items(const struct rollup *rollup)
{
	const struct section *all = rollup->sections;
	char *items = NULL;

	for (size_t i = 0, count = 0; i < all->line_count && count < MOST_NAMED; i++) {
		const struct line *line = all->lines[i];

		if (line->callee->function->obstacle)
			continue;
		if ((count < MOST_BY_SELF && share_of(rollup, line, false) >= LEAST_SELF_SHARE) ||
		    is_busy_caller(rollup, line)) {
			add_item(&items, rollup, line);
			count++;
		}
	}
	return items;
}

/* Where the time is in code that cannot be hooked: the nearest callers that can. */
static char *choose_callers(const struct rollup *rollup)
{
	const struct section *all = rollup->sections;
	char *items = NULL;

	for (size_t i = 0, count = 0; i < all->line_count && count < MOST_BY_SELF; i++) {
		const struct line *line = all->lines[i];

		if (!line->callee->function->obstacle &&
		    share_of(rollup, line, true) >= LEAST_TOTAL_SHARE) {
			add_item(&items, rollup, line);
			count++;
		}
	}
	return items;
}

static bool pattern_fits(const struct rollup *rollup, const char *pattern)
{
	TABLE_EACH(rollup->sections->callees, line)
		if (share_of(rollup, line, true) >= LEAST_TOTAL_SHARE &&
		    !line->callee->function->obstacle && pms_glob_match(pattern, line->name))
			return true;
	return false;
}

/* A preset fits if it names a function that has a good part of the time. */
static bool preset_fits(const struct rollup *rollup, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, *text == '#' ? "\n" : ",\n");
		char *pattern =
			format_text("%.*s", (int)PMS_MIN(length, strcspn(text, "/@")), text);
		bool fits = pattern_fits(rollup, pms_trim(pattern));

		free(pattern);
		if (fits)
			return true;
		text += length + (text[length] != '\0');
	}
	return false;
}

/* The one that --pid named. */
static const struct process *oldest_process(const struct profile *profile)
{
	const struct process *oldest = profile->longest;

	TABLE_EACH(profile->processes, process)
		oldest = process->started_ns < oldest->started_ns ? process : oldest;
	return oldest;
}

/* It is never wrapped, so that it can be pasted. */
static void print_command(const struct page *page, const char *items)
{
	const struct process *longest = page->profile->longest;
	bool was_running = strcmp(longest->ending, "snapshot") == 0;
	char *text = was_running ? format_text("    pmshim attach %lu -s",
					       oldest_process(page->profile)->pid)
				 : format_text("    pmshim run -s");
	char *words = quote_command(page->profile->command, page->profile->command_count);

	add_word(&text, items);
	if (!was_running)
		append_text(&text, " --%s", words);
	else if (page->profile->processes->hh.next)
		append_text(&text, " --children");
	fprintf(page->view->out, page->view->markup ? "\n%s\n\n" : "%s\n", text);
	free(words);
	free(text);
}

static void print_steps(const struct page *page, const struct rollup *rollup)
{
	char *items = choose_items(rollup);

	items = items ? items : choose_callers(rollup);
	print_gap(page->view);
	if (!items) {
		print_wrapped(
			page->view,
			format_text(
				"None of the top functions can be hooked, and 'pmshim report --hooks' says why. Next, see their callers in the flame graph of 'pmshim export --format html'."));
		return;
	}
	print_wrapped(page->view, format_text("Next, measure the top functions exactly:"));
	print_command(page, items);
	free(items);
	for (const struct pms_built_in *preset = pms_built_in_presets; preset->name; preset++) {
		if (!preset_fits(rollup, preset->text))
			continue;
		items = format_text(PMS_PRESET_PREFIX "%s", preset->name);
		print_wrapped(page->view, format_text("Or use the preset that fits:"));
		print_command(page, items);
		free(items);
	}
}

void print_next_step(const struct page *page)
{
	struct rollup rollup;

	if (page->rollup.samples < 0)
		return;
	rollup = rollup_make(page->profile, (struct query){0});
	if (rollup.sections && rollup.sections->all_samples)
		print_steps(page, &rollup);
	rollup_free(&rollup);
}
