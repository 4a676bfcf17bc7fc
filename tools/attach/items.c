#include "attach/items.h"

#include <stdlib.h>
#include <unistd.h>

#include "inspect/debug_file.h"
#include "inspect/resolver.h"
#include "inspect/rewrite.h"
#include "rt/text.h"
#include "tool.h"

/* A path to the module's file as it was loaded. Only root may use map_files. */
static char *reach(const struct target *target, const struct target_module *module)
{
	const struct proc_mapping *mapping = module->mapping;

	if (mapping->is_deleted && module == target->program)
		return format_text("/proc/%d/exe", target->task);
	if (mapping->is_deleted)
		return format_text("/proc/%d/map_files/%lx-%lx", target->task, mapping->low,
				   mapping->high);
	return target_sees_file(target, mapping->path)
		       ? format_text("%s", mapping->path)
		       : format_text("/proc/%d/root%s", target->task, mapping->path);
}

static struct program_file *open_module(const struct target *target,
					const struct target_module *module)
{
	const char *name = module->mapping->path;
	char *path = reach(target, module);
	struct program_file *file = NULL;
	struct pms_image image = {0};

	if (*name == '/' && module != target->library && pms_elf_open(&image, path))
		file = program_file_open(path, module == target->program);
	if (file)
		file->names.name = file->names.real_name = pms_base_name(name);
	pms_elf_close(&image);
	free(path);
	return file;
}

static struct program_file *open_modules(const struct target *target)
{
	struct program_file *first = target->program ? open_module(target, target->program) : NULL;
	struct program_file *last = first;

	for (size_t i = 0; last && i < target->module_count; i++)
		if (&target->modules[i] != target->program &&
		    (last->next = open_module(target, &target->modules[i])))
			last = last->next;
	if (!first)
		target_refuse(
			target,
			"its program cannot be read for the names of fields; write the loads, as in [arg1+8]");
	return first;
}

char *items_resolve(const struct target *target, const char *items)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {
		.pool = &pool, .directory = ".", .complain = complain_line, .takes_fields = true};
	struct program_file *files = NULL;
	struct pms_selectors list;
	char *plain = NULL;

	pms_selectors_parse(&list, items, &parser);
	if (!parser.complaints && (rewrite_is_needed(&list) || debug_file_has_server()))
		files = open_modules(target);
	if (files && debug_file_has_server())
		resolver_fetch_symbols(&list, files, &pool);
	if (!parser.complaints && (files || !rewrite_is_needed(&list)))
		plain = list.first ? rewrite_symbols(&list, files) : format_text("%s", "");
	program_files_close(files);
	pms_pool_release(&pool);
	return plain;
}
