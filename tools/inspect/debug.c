#include "inspect/debug.h"

#include <dwarf.h>
#include <stdlib.h>
#include <uthash.h>

#include "config/glob.h"
#include "inspect/debug_file.h"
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

/* The first definition of each name. */
struct named {
	Dwarf_Die die;
	bool has_rival; /* a structure of the same name has another size */
	UT_hash_handle hh;
};

struct debug_info {
	struct debug_file file;
	struct pms_pool pool;
	struct entry *entries;
	struct inlined *inlined;
	struct named *named[DEBUG_KINDS];
	bool indexed;
};

struct debug_info *debug_open(struct program_file *file)
{
	if (!file->debug) {
		file->debug = checked(calloc(1, sizeof(*file->debug)));
		debug_file_open(&file->debug->file, file);
	}
	return file->debug->file.dwarf ? file->debug : NULL;
}

const char *debug_problem(struct program_file *file)
{
	debug_open(file);
	return file->debug->file.problem;
}

Dwarf *debug_dwarf(const struct debug_info *info)
{
	return info->file.dwarf;
}

void debug_close(struct debug_info *info)
{
	if (!info)
		return;
	HASH_CLEAR(hh, info->entries);
	HASH_CLEAR(hh, info->inlined);
	for (unsigned kind = 0; kind < DEBUG_KINDS; kind++)
		HASH_CLEAR(hh, info->named[kind]);
	pms_pool_release(&info->pool);
	debug_file_close(&info->file);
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

static void add_named(struct debug_info *info, enum debug_kind kind, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct named *named;

	if (!name)
		return;
	HASH_FIND_STR(info->named[kind], name, named);
	if (named) {
		named->has_rival |= kind == DEBUG_STRUCTURE &&
				    dwarf_bytesize(die) != dwarf_bytesize(&named->die);
		return;
	}
	named = checked(PMS_POOL_NEW(&info->pool, struct named, 1));
	named->die = *die;
	HASH_ADD_KEYPTR(hh, info->named[kind], name, strlen(name), named);
}

static void index_die(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *parent)
{
	struct inlined *inlined;

	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		add_entries(info, die);
		break;
	case DW_TAG_inlined_subroutine:
		if ((inlined = find_inlined(info, die, true)))
			inlined->copies++;
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		if (!dwarf_hasattr(die, DW_AT_declaration))
			add_named(info, DEBUG_STRUCTURE, die);
		break;
	case DW_TAG_typedef:
		add_named(info, DEBUG_TYPEDEF, die);
		break;
	case DW_TAG_variable:
		if (dwarf_tag(parent) == DW_TAG_compile_unit ||
		    dwarf_tag(parent) == DW_TAG_partial_unit ||
		    dwarf_tag(parent) == DW_TAG_namespace)
			add_named(info, DEBUG_VARIABLE, die);
		break;
	default:
		break;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static void index_below(struct debug_info *info, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		index_die(info, &die, parent);
		index_below(info, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void index_units(struct debug_info *info, Dwarf *dwarf)
{
	Dwarf_Die top, split;
	uint8_t kind;

	for (Dwarf_CU *unit = NULL;
	     dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &top, &split) == 0;)
		index_below(info, kind == DW_UT_skeleton && split.addr ? &split : &top, 0);
}

static void build_index(struct debug_info *info)
{
	if (info->indexed)
		return;
	info->indexed = true;
	index_units(info, info->file.dwarf);
	/* dwz moves the types that several files share to a file of their own. */
	index_units(info, dwarf_getalt(info->file.dwarf));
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

/* GCC and Clang write a template's arguments into its name. */
static bool matches(const char *glob, const char *name)
{
	char *plain = format_text("%.*s", (int)strcspn(name, "<"), name);
	bool result = pms_glob_match(glob, plain);

	free(plain);
	return result;
}

bool debug_is_only_inlined(struct debug_info *info, const char *glob)
{
	const struct inlined *inlined;

	build_index(info);
	for (inlined = info->inlined; inlined && !matches(glob, inlined->name);)
		inlined = inlined->hh.next;
	for (struct entry *entry = info->entries; entry && inlined; entry = entry->hh.next)
		if (dwarf_diename(&entry->function) &&
		    matches(glob, dwarf_diename(&entry->function)))
			return false;
	return inlined;
}

bool debug_find(struct debug_info *info, enum debug_kind kind, const char *name, Dwarf_Die *die)
{
	const struct named *named;

	build_index(info);
	HASH_FIND_STR(info->named[kind], name, named);
	if (!named || named->has_rival)
		return false;
	*die = named->die;
	return true;
}

bool debug_complete_type(struct debug_info *info, Dwarf_Die *type)
{
	return !dwarf_hasattr(type, DW_AT_declaration) ||
	       (dwarf_diename(type) &&
		debug_find(info, DEBUG_STRUCTURE, dwarf_diename(type), type));
}
