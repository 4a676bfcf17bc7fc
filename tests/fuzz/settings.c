/* The input is an environment, each variable ended by a NUL. It is also the files `list` and
 * `mine.bundle`. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/glob.h"
#include "config/template.h"
#include "events/events.h"
#include "events/pfm.h"
#include "fuzz.h"
#include "plan/select.h"

/* libpfm4 is not ours to fuzz, and takes a process for each look-up. */
const char pms_pfm_wanted[] = "wanted", pms_pfm_unknown[] = "unknown";

void pms_pfm_encode(struct pms_event_list *list, char **environment)
{
	(void)environment;
	(void)list;
}

static void check_complaint(const char *line)
{
	if (!strstr(line, ": "))
		abort();
}

/* The fuzzer reads no file outside its own directory. */
static bool leaves_directory(const char *text)
{
	for (const char *at = text; (at = strchr(at, '@'));) {
		while (pms_is_space(*++at))
			;
		if (*at == '/')
			return true;
	}
	return strstr(text, "..") || pms_starts_with(text, "PMSHIM_RUN") ||
	       pms_starts_with(text, "PMSHIM_BUNDLE_PATH");
}

static void hear(struct pms_match_listener *listener, struct pms_selector *item, enum pms_fit fit)
{
	if (!listener->covers[item->position] || fit == PMS_FIT_NONE)
		abort();
}

/* The pattern serves as a name too. Every name must fit itself. */
static void match(const struct pms_matcher *matcher, const struct pms_selector *item)
{
	bool *covers = PMS_POOL_NEW(matcher->pool, bool, matcher->list->count);
	char buffers[2][2 * PMS_SELECTOR_MAX];
	struct pms_text simple = PMS_TEXT(buffers[0]), other = PMS_TEXT(buffers[1]);

	pms_glob_match(item->pattern, item->text);
	covers[item->position] = true;
	pms_matcher_match(matcher,
			  &(struct pms_symbol){.name = "_ZNK2ns2v25TableIiSsE4findEPKc.isra.0",
					       .type = STT_FUNC},
			  &(struct pms_match_listener){hear, covers});
	pms_spelling_simplify(&simple, item->pattern);
	pms_spelling_elide(&other, simple.data, 1);
	pms_spelling_fit(other.data, simple.data);
	pms_spelling_bare(&other, simple.data);
	if (!pms_spelling_fit(simple.data, simple.data))
		abort();
}

static void use(struct pms_settings *settings, struct pms_pool *pool)
{
	char buffer[PMS_PATH_MAX];
	struct pms_text path = PMS_TEXT(buffer);
	struct pms_matcher matcher;

	pms_template_expand(&path, settings->output, &(struct pms_template_values){"1", "a", "b"},
			    true);
	pms_matcher_init(&matcher, &settings->selectors, pool);
	pms_matcher_covers(&matcher,
			   &(struct pms_module_names){"libz.so.1", "libz.so.1.2", false, "z"});
	for (const struct pms_selector *item = settings->selectors.first;
	     item && item->position < 4; item = item->next)
		match(&matcher, item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = check_complaint};
	char *text = pms_pool_copy_part(&pool, (const char *)data, size), *environment[16] = {0};
	struct pms_settings settings;
	struct pms_event_list events;
	bool safe = true;
	FILE *list;

	for (size_t at = 0, count = 0; at < size && count < 15; at += strlen(text + at) + 1)
		safe &= !leaves_directory(environment[count++] = text + at);
	if (safe && (list = fopen("list", "w"))) {
		fwrite(data, 1, size, list);
		fclose(list);
		pms_settings_read(&settings, environment, &parser);
		pms_settings_parse(&settings, environment, &parser);
		pms_events_from_settings(&events, &settings, environment, &parser);
		use(&settings, &pool);
		/* It fails once the link is there. */
		(void)!symlink("list", "mine.bundle");
		pms_events_parse(&events, "mine", NULL, (char *[]){"PMSHIM_BUNDLE_PATH=.", NULL},
				 &parser);
	}
	pms_pool_release(&pool);
	return 0;
}
