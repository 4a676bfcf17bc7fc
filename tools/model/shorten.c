#include "model/shorten.h"

#include <stdlib.h>
#include <uthash.h>

#include "elf/names.h"
#include "elf/spelling.h"
#include "tool.h"

#define SHORT_ENOUGH 40 /* bytes of a name that is left as it is */
#define WIDTH 64	/* bytes up to which template arguments are kept */

/* The levels below these are how many levels of template arguments are shown. */
enum { LEVEL_SIMPLE = 4, LEVEL_FULL };

struct seen {
	char *key;
	const char *full;
	bool clashes;
	UT_hash_handle hh;
};

static char *at_level(const struct short_name *name, unsigned level)
{
	char buffers[2][PMS_NAME_MAX + 64], *function;
	struct pms_text simple = PMS_TEXT(buffers[0]), elided = PMS_TEXT(buffers[1]);

	if (level == LEVEL_FULL)
		return format_text("%s", name->full);
	function = format_text("%.*s", (int)name->length, name->full);
	pms_spelling_simplify(&simple, function);
	pms_spelling_elide(&elided, simple.data, level == LEVEL_SIMPLE ? UINT32_MAX : level);
	free(function);
	if (simple.cut || elided.cut)
		return format_text("%s", name->full);
	return format_text("%s%s", elided.data, name->full + name->length);
}

bool name_is_long(struct short_name name)
{
	return name.length > SHORT_ENOUGH && memchr(name.full, '<', name.length);
}

static void begin(struct short_name *name)
{
	size_t rest = strlen(name->full + name->length);

	name->level = name_is_long(*name) ? LEVEL_SIMPLE : LEVEL_FULL;
	*name->shortened = at_level(name, name->level);
	while (name->level && name->level != LEVEL_FULL &&
	       strlen(*name->shortened) > WIDTH + rest) {
		free(*name->shortened);
		*name->shortened = at_level(name, --name->level);
	}
}

static struct seen *note(struct seen **table, const struct short_name *name)
{
	char *key = format_text("%p %s", name->group, *name->shortened);
	struct seen *seen;

	HASH_FIND_STR(*table, key, seen);
	if (seen) {
		seen->clashes |= strcmp(seen->full, name->full) != 0;
		free(key);
		return seen;
	}
	seen = checked(calloc(1, sizeof(*seen)));
	*seen = (struct seen){.key = key, .full = name->full};
	HASH_ADD_KEYPTR(hh, *table, key, strlen(key), seen);
	return seen;
}

/* Shows one more level of each name that looks like another. Returns whether there was any. */
static bool lengthen_alike(struct short_name *names, size_t count)
{
	struct seen *table = NULL, *seen, *next;
	bool changed = false;

	for (size_t i = 0; i < count; i++)
		note(&table, &names[i]);
	for (struct short_name *name = names; name < names + count; name++) {
		if (name->level == LEVEL_FULL || !note(&table, name)->clashes)
			continue;
		free(*name->shortened);
		*name->shortened = at_level(name, ++name->level);
		changed = true;
	}
	seen = table;
	HASH_CLEAR(hh, table);
	for (; seen; seen = next) {
		next = seen->hh.next;
		free(seen->key);
		free(seen);
	}
	return changed;
}

void shorten_names(struct short_name *names, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		begin(&names[i]);
		any |= names[i].level != LEVEL_FULL;
	}
	while (any)
		any = lengthen_alike(names, count);
}
