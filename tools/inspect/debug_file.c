#include "inspect/debug_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tool.h"

#define COMPRESSED_BY_ZSTD 2

bool debug_file_has_server(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

static int open_cached(struct pms_bytes id, char **name)
{
	char path[PMS_PATH_MAX];
	int fd = pms_elf_cached_path(path, id) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	/* An empty file is the client's note that the server had none. */
	if (fd >= 0 && lseek(fd, 0, SEEK_END) <= 0) {
		close(fd);
		return -1;
	}
	if (fd >= 0 && name)
		*name = format_text("%s", path);
	return fd;
}

/* libdebuginfod looks in its cache only while a server is named. */
static int find_debuginfo(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word crc, char **found)
{
	struct debug_file *debug = *context;
	int fd = dwfl_standard_find_debuginfo(module, context, name, base, path, link, crc, found);

	if (fd < 0)
		fd = open_cached(debug->wanted_id, found);
	/* A later call is for the dwz file. */
	debug->wanted_id.size = 0;
	return fd;
}

static struct pms_bytes dwarf_in(const struct pms_image *image)
{
	struct pms_bytes plain = pms_elf_section(image, ".debug_info");

	return plain.size ? plain : pms_elf_section(image, ".zdebug_info");
}

static char *why_unreadable(const struct program_file *file)
{
	struct pms_bytes section = dwarf_in(&file->object.image);

	if (!section.size)
		section = dwarf_in(&file->object.debug);
	if (section.size > sizeof(Elf64_Chdr) && section.data[0] == COMPRESSED_BY_ZSTD &&
	    memcmp(section.data + 1, "\0\0\0\0\0\0", 7) == 0)
		return format_text(
			"the installed libdw %s cannot read the debug information of %s, which zstd has compressed; upgrade elfutils, or use 'objcopy --decompress-debug-sections'",
			dwfl_version(NULL), file->names.name);
	if (section.size)
		return format_text(
			"the installed libdw %s cannot read the debug information of %s (%s); upgrade elfutils, or write the loads, as in [arg1+8]",
			dwfl_version(NULL), file->names.name, dwfl_errmsg(-1));
	return NULL;
}

static char *check_dwz_file(struct debug_file *debug, const struct program_file *file)
{
	const void *id;
	const char *name;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &name, &id);

	if (dwarf_getalt(debug->dwarf))
		return NULL;
	if (pms_elf_section(&file->object.image, ".debug_sup").size ||
	    pms_elf_section(&file->object.debug, ".debug_sup").size)
		return format_text(
			"the installed libdw %s cannot read the supplementary file of %s (dwz -5); upgrade elfutils, or run dwz without -5",
			dwfl_version(NULL), file->names.name);
	if (size <= 0)
		return NULL;
	debug->dwz_fd = open_cached((struct pms_bytes){id, size}, NULL);
	if (debug->dwz_fd < 0 || !(debug->cached_dwz = dwarf_begin(debug->dwz_fd, DWARF_C_READ)))
		return format_text(
			"%s has part of its debug information in %s, which is missing; install it",
			file->names.name, name);
	dwarf_setalt(debug->dwarf, debug->cached_dwz);
	return NULL;
}

static char *why_no_split_unit(const struct program_file *file, Dwarf_Die *skeleton)
{
	char *package = format_text("%s.dwp", file->real_path);
	bool is_packaged = access(package, R_OK) == 0;
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(
		skeleton,
		dwarf_hasattr(skeleton, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name,
		&attribute));

	free(package);
	if (is_packaged)
		return format_text(
			"the installed libdw %s cannot read %s.dwp; install elfutils 0.191 or later, or keep the .dwo files",
			dwfl_version(NULL), file->names.real_name);
	return format_text("%s has its debug information in %s, which is missing; put it back",
			   file->names.name, name ? name : "a .dwo file");
}

static char *check_split_units(Dwarf *dwarf, const struct program_file *file)
{
	Dwarf_Die top, split;
	uint8_t kind;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &top, &split) == 0;)
		if (kind == DW_UT_skeleton && !split.addr)
			return why_no_split_unit(file, &top);
	return NULL;
}

void debug_file_open(struct debug_file *debug, const struct program_file *file)
{
	static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
						 .find_debuginfo = find_debuginfo};
	Dwfl_Module *module;
	Dwarf_Addr bias;
	void **context;

	*debug = (struct debug_file){.session = checked(dwfl_begin(&callbacks)), .dwz_fd = -1};
	if (!dwarf_in(&file->object.image).size)
		debug->wanted_id = pms_image_build_id(&file->object.image);
	module = dwfl_report_elf(debug->session, file->names.name, file->real_path, -1, 0, true);
	dwfl_report_end(debug->session, NULL, NULL);
	if (module) {
		dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
		*context = debug;
		debug->dwarf = dwfl_module_getdwarf(module, &bias);
	}
	debug->problem = debug->dwarf ? check_dwz_file(debug, file) : why_unreadable(file);
	if (debug->dwarf && !debug->problem)
		debug->problem = check_split_units(debug->dwarf, file);
}

void debug_file_close(struct debug_file *debug)
{
	dwfl_end(debug->session);
	dwarf_end(debug->cached_dwz);
	if (debug->dwz_fd >= 0)
		close(debug->dwz_fd);
	free(debug->problem);
}
