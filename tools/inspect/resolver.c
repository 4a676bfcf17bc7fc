#include "inspect/resolver.h"

#include <stdlib.h>

#include "config/settings.h"
#include "inspect/debug_file.h"
#include "inspect/rewrite.h"
#include "launch/program.h"
#include "tool.h"

void resolver_fetch_symbols(const struct pms_selectors *list, struct program_file *files,
			    struct pms_pool *pool)
{
	struct pms_selectors copy = *list;
	struct pms_matcher matcher;

	if (!pms_matcher_init(&matcher, &copy, pool))
		checked(NULL);
	for (struct program_file *file = files; file; file = file->next)
		program_file_choose(file, &matcher);
}

/* Rewrites names of parameters and fields in PMSHIM_SYMBOLS as loads at numeric offsets. */
static bool resolve_fields(const struct pms_selectors *list, struct program_file *files,
			   struct pms_pool *pool)
{
	struct pms_parser parser = {.pool = pool, .complain = complain_line};
	char *plain = rewrite_symbols(list, files);
	struct pms_selectors check;

	if (!plain)
		return false;
	pms_selectors_parse(&check, plain, &parser);
	setenv(pms_setting_name(PMS_SET_SYMBOLS), plain, 1);
	free(plain);
	return !parser.complaints;
}

bool resolver_start(const struct pms_selectors *list, const char *command)
{
	bool has_fields = rewrite_is_needed(list), good;
	struct program_file *files;
	struct pms_pool pool = {0};
	char *path;

	/* A missing command is reported later, when exec fails. */
	if (!(has_fields || debug_file_has_server()) || !(path = program_find(command)))
		return true;
	files = program_files_open(path);
	if (debug_file_has_server())
		resolver_fetch_symbols(list, files, &pool);
	good = !has_fields || (files && resolve_fields(list, files, &pool));
	pms_pool_release(&pool);
	program_files_close(files);
	free(path);
	return good;
}
