#include "inspect/resolver.h"

#include <stdlib.h>

#include "config/glob.h"
#include "config/settings.h"
#include "inspect/answerer.h"
#include "inspect/debug_file.h"
#include "inspect/rewrite.h"
#include "inspect/unmatched.h"
#include "launch/program.h"
#include "tool.h"

#define KNOWN_ANSWER_MAX (100 * PMS_KIB) /* Linux limits one variable to 128 KiB */

static const struct pms_selectors *items;
static char *program_path; /* NULL for a script, or a command that is missing */
static struct program_file *program_files;

void resolver_fetch_symbols(const struct pms_selectors *list, struct program_file *files,
			    struct pms_pool *pool)
{
	struct pms_selectors copy = *list;
	struct pms_matcher matcher;

	if (!debug_file_has_server())
		return;
	if (!pms_matcher_init(&matcher, &copy, pool))
		checked(NULL);
	for (struct program_file *file = files; file; file = file->next)
		program_file_choose(file, &matcher);
}

static struct program_file *open_files(void)
{
	if (!program_files && program_path)
		program_files = program_files_open(program_path);
	return program_files;
}

/* Whether the program could load a plug-in or start another program. */
static bool may_load_more(const struct program_file *files)
{
	static const char *const loaders[] = {"dlopen", "exec[lv]*", "fexecve", "posix_spawn*",
					      "system", "popen",     NULL};

	for (const struct program_file *file = files; file; file = file->next) {
		const struct pms_symbol_table *table = &file->object.dynamic.table;

		for (size_t i = 0; i < table->count && !pms_module_is_runtime(&file->names); i++)
			if (table->symbols[i].st_shndx == SHN_UNDEF &&
			    pms_glob_match_any(loaders,
					       pms_table_string(table, table->symbols[i].st_name)))
				return true;
	}
	return !files;
}

static char *find_elf_program(const char *command)
{
	char *path = program_find(command);
	struct pms_image image;

	if (path && pms_elf_open(&image, path)) {
		pms_elf_close(&image);
		return path;
	}
	free(path);
	return NULL;
}

bool resolver_start(const struct pms_selectors *list, const char *command)
{
	const char *variable = pms_setting_name(PMS_SET_RESOLVER), *directory;
	struct pms_pool pool = {0};
	char *known, *value;

	items = list;
	program_path = find_elf_program(command);
	unsetenv(variable);
	if (!rewrite_is_needed(list) && !debug_file_has_server())
		return true;
	resolver_fetch_symbols(list, open_files(), &pool);
	pms_pool_release(&pool);
	known = rewrite_answer_at_start(list, program_files, may_load_more(program_files));
	if (!known)
		return false;
	directory = answerer_start(list, program_files);
	value = format_text("%s\n%s", directory ? directory : "",
			    strlen(known) <= KNOWN_ANSWER_MAX ? known : "");
	setenv(variable, value, 1);
	free(value);
	free(known);
	return true;
}

const char *resolver_advice(const char *item, const char *advice)
{
	const struct pms_selector *selector = items ? items->first : NULL;
	const char *cause;

	while (selector && strcmp(selector->text, item) != 0)
		selector = selector->next;
	if (selector && selector->kind == PMS_PATTERN_TYPE)
		cause = open_files() ? unmatched_type(selector, program_files) : NULL;
	else
		cause = selector ? unmatched_inlined(selector, open_files()) : NULL;
	return cause ? cause : advice;
}
