#include "inspect/debug.h"

#include <dwarf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <uthash.h>

#include "config/glob.h"
#include "tool.h"

#define DEPTH_MAX 256

struct entry {
	uint64_t address;
	Dwarf_Die function;
	UT_hash_handle hh;
};

/* Counts the inlined copies of a function. Each compilation unit has its own DIE for it, so the key
 * is its name and line. */
struct inlined {
	char *key;
	const char *name;
	size_t copies;
	UT_hash_handle hh;
};

struct debug_info {
	struct pms_image image;
	Elf *elf;
	Dwarf *dwarf;
	struct pms_pool pool;
	struct entry *entries;
	struct inlined *inlined;
	bool indexed;
};

typedef void visitor(void *context, Dwarf_Die *die);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static void walk_below(Dwarf_Die *parent, unsigned depth, visitor *visit, void *context)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		visit(context, &die);
		walk_below(&die, depth + 1, visit, context);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void walk(struct debug_info *info, visitor *visit, void *context)
{
	Dwarf_Die top, split;
	uint8_t kind;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(info->dwarf, unit, &unit, NULL, &kind, &top, &split) == 0;)
		walk_below(kind == DW_UT_skeleton && split.addr ? &split : &top, 0, visit, context);
}

static bool open_image(struct debug_info *info, const struct program_file *file)
{
	const struct pms_object *object = &file->object;

	if (pms_elf_section(&object->image, ".debug_info").size)
		return pms_elf_open(&info->image, file->path);
	return pms_elf_open_debug(&info->image, &object->image, &object->image, file->real_path);
}

struct debug_info *debug_open(struct program_file *file)
{
	struct debug_info *info = file->debug;

	if (!info) {
		info = file->debug = checked(calloc(1, sizeof(*info)));
		elf_version(EV_CURRENT);
		/* libelf rewrites the header of a section that it decompresses. */
		if (open_image(info, file) &&
		    mprotect((void *)info->image.file, info->image.file_size,
			     PROT_READ | PROT_WRITE) == 0)
			info->elf = elf_memory((char *)info->image.file, info->image.file_size);
		info->dwarf = info->elf ? dwarf_begin_elf(info->elf, DWARF_C_READ, NULL) : NULL;
	}
	return info->dwarf ? info : NULL;
}

void debug_close(struct debug_info *info)
{
	if (!info)
		return;
	HASH_CLEAR(hh, info->entries);
	HASH_CLEAR(hh, info->inlined);
	pms_pool_release(&info->pool);
	dwarf_end(info->dwarf);
	elf_end(info->elf);
	pms_elf_close(&info->image);
	free(info);
}

static struct inlined *find_inlined(struct debug_info *info, Dwarf_Die *function, bool adding)
{
	const char *name = dwarf_diename(function);
	struct inlined *found;
	int line = 0;
	char *key;

	if (!name)
		return NULL;
	dwarf_decl_line(function, &line);
	key = format_text("%s:%d", name, line);
	HASH_FIND_STR(info->inlined, key, found);
	if (!found && adding) {
		found = checked(PMS_POOL_NEW(&info->pool, struct inlined, 1));
		found->key = checked(pms_pool_copy(&info->pool, key));
		found->name = name;
		HASH_ADD_KEYPTR(hh, info->inlined, found->key, strlen(key), found);
	}
	free(key);
	return found;
}

/* Indexes the start of each of the function's ranges: one with a cold part has several, and DWARF
 * does not mark the entry. */
static void add_entries(struct debug_info *info, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
		struct entry *entry = checked(PMS_POOL_NEW(&info->pool, struct entry, 1));

		*entry = (struct entry){.address = start, .function = *function};
		if (start)
			HASH_ADD(hh, info->entries, address, sizeof(entry->address), entry);
	}
}

static void index_die(void *info, Dwarf_Die *die)
{
	struct inlined *inlined;

	if (dwarf_tag(die) == DW_TAG_subprogram)
		add_entries(info, die);
	else if (dwarf_tag(die) == DW_TAG_inlined_subroutine &&
		 (inlined = find_inlined(info, die, true)))
		inlined->copies++;
}

static void build_index(struct debug_info *info)
{
	if (!info->indexed)
		walk(info, index_die, info);
	info->indexed = true;
}

bool debug_function(struct debug_info *info, uint64_t address, Dwarf_Die *function)
{
	struct entry *entry;

	build_index(info);
	HASH_FIND(hh, info->entries, &address, sizeof(address), entry);
	if (entry)
		*function = entry->function;
	return entry;
}

size_t debug_inlined_copies(struct debug_info *info, Dwarf_Die *function)
{
	const struct inlined *inlined;

	build_index(info);
	inlined = find_inlined(info, function, false);
	return inlined ? inlined->copies : 0;
}

size_t debug_inlined_matches(struct debug_info *info, const char *glob)
{
	size_t copies = 0;

	build_index(info);
	for (const struct inlined *inlined = info->inlined; inlined; inlined = inlined->hh.next)
		copies += pms_glob_match(glob, inlined->name) ? inlined->copies : 0;
	return copies;
}

struct definition {
	const char *name;
	Dwarf_Die type;
	bool found, has_rival;
};

static void consider_definition(void *context, Dwarf_Die *die)
{
	struct definition *search = context;
	int tag = dwarf_tag(die);
	const char *name;

	if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type &&
	     tag != DW_TAG_union_type) ||
	    dwarf_hasattr(die, DW_AT_declaration) || !(name = dwarf_diename(die)) ||
	    strcmp(name, search->name) != 0)
		return;
	search->has_rival |= search->found && dwarf_bytesize(die) != dwarf_bytesize(&search->type);
	search->found = true;
	search->type = *die;
}

bool debug_complete_type(struct debug_info *info, Dwarf_Die *type)
{
	struct definition search = {.name = dwarf_diename(type)};

	if (!dwarf_hasattr(type, DW_AT_declaration))
		return true;
	if (search.name)
		walk(info, consider_definition, &search);
	if (search.found && !search.has_rival)
		*type = search.type;
	return search.found && !search.has_rival;
}
