#include "export/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "tool.h"

struct debug_file {
	UT_hash_handle hh;
	const struct module *module;

	Dwfl *session;
	Dwfl_Module *image; /* NULL unless it is the file that was profiled */
};

struct known_source {
	UT_hash_handle hh;
	const struct function *function;

	char *file;
	int line;
	bool looked;
};

static bool has_build_id(Dwfl_Module *image, const char *wanted)
{
	const unsigned char *bits;
	GElf_Addr address;
	int length = dwfl_module_build_id(image, &bits, &address);
	char *found = NULL;
	bool same;

	for (int i = 0; i < length; i++)
		append_text(&found, "%02x", bits[i]);
	same = found && strcmp(found, wanted) == 0;
	free(found);
	return same;
}

static void open_debug_file(struct debug_file *file)
{
	static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
						 .find_debuginfo = dwfl_standard_find_debuginfo};
	const struct module *module = file->module;
	struct stat status;

	file->session = checked(dwfl_begin(&callbacks));
	if (!*module->build_id || stat(module->path, &status) < 0 || !S_ISREG(status.st_mode))
		return;
	/* Load it with no bias, because the report has the file's own addresses. */
	file->image = dwfl_report_elf(file->session, module->name, module->path, -1, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	if (file->image && !has_build_id(file->image, module->build_id)) {
		complain(
			"%s: it is not the build that was profiled, so its source lines are left out; put that build back to have them",
			module->path);
		file->image = NULL;
	}
}

/* The compilation unit that holds the address. Clang writes no .debug_aranges, so the units may
 * have to be searched. */
static Dwarf_Die *unit_at(Dwfl_Module *image, Dwarf_Addr address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(image, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(image, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

struct search {
	Dwarf_Addr address;
	Dwarf_Die function;
	bool found;
};

static int try_function(Dwarf_Die *function, void *context)
{
	struct search *search = context;

	search->function = *function;
	search->found = dwarf_haspc(function, search->address) > 0;
	return search->found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Uses the function's declaration: the line table would name whatever was inlined at its entry. */
static void look_up(struct known_source *source, Dwfl_Module *image)
{
	Dwarf_Addr address = strtoull(source->function->address, NULL, 16), bias;
	Dwarf_Die *unit = unit_at(image, address, &bias);
	struct search search = {.address = unit ? address - bias : 0};
	const char *file, *directory;
	Dwarf_Attribute attribute;

	if (unit)
		dwarf_getfuncs(unit, try_function, &search, 0);
	if (!search.found || dwarf_decl_line(&search.function, &source->line) != 0)
		return;
	/* Before 0.189, libdw takes DWARF 5's file 0, which is the unit's own, for no file. */
	file = dwarf_decl_file(&search.function);
	file = file ? file : dwarf_diename(unit);
	directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (file)
		source->file = *file != '/' && directory && *directory == '/'
				       ? format_text("%s/%s", directory, file)
				       : format_text("%s", file);
}

struct source source_of(struct sources *sources, const struct function *function)
{
	struct known_source model = {.function = function};
	struct known_source *known = TABLE_GET(sources->known, model, function);

	if (!known->looked && function->file) {
		struct debug_file wanted = {.module = function->file};
		struct debug_file *file = TABLE_GET(sources->files, wanted, module);

		if (!file->session)
			open_debug_file(file);
		if (file->image)
			look_up(known, file->image);
	}
	known->looked = true;
	return (struct source){known->file, known->file ? known->line : 0};
}

void sources_free(struct sources *sources)
{
	FREE_TABLE(sources->files, dwfl_end(element->session));
	FREE_TABLE(sources->known, free(element->file));
}
