/* A module's dynamic section: its exported symbols, their versions and its relocations. */
#pragma once

#include "elf/file.h"

struct pms_relocations {
	const Elf64_Rela *entries;
	size_t count;
};

struct pms_dynamic {
	const Elf64_Dyn *entries;
	size_t entry_count;
	struct pms_symbol_table table;
	const Elf64_Half *versions; /* one for each symbol, or NULL */
	uint64_t version_needs, version_definitions, gnu_hash;
	struct pms_relocations relocations[2]; /* the data relocations, then those of the PLT */
	const char *soname;
	bool text_relocations;
};

/* Reads the dynamic section. A part that is missing or damaged is left empty. */
void pms_dynamic_read(struct pms_dynamic *dynamic, const struct pms_image *image);

/* The name of the symbol that a relocation refers to, or "". */
const char *pms_dynamic_name(const struct pms_dynamic *dynamic, const Elf64_Rela *relocation);
/* The version that a symbol has or asks for, or NULL. */
const char *pms_dynamic_version(const struct pms_dynamic *dynamic, const struct pms_image *image,
				size_t symbol);
/* The definition that the loader would take for this name and version (or NULL for any). */
const Elf64_Sym *pms_dynamic_find(const struct pms_dynamic *dynamic, const struct pms_image *image,
				  const char *name, const char *version);
bool pms_dynamic_needs(const struct pms_dynamic *dynamic, const char *soname);
bool pms_dynamic_imports(const struct pms_dynamic *dynamic, const char *name);

/* Steps through both tables of relocations. Start with *position at 0; NULL at the end. */
static inline const Elf64_Rela *pms_dynamic_next(const struct pms_dynamic *dynamic,
						 size_t *position)
{
	const struct pms_relocations *tables = dynamic->relocations;
	size_t index = (*position)++;

	if (index < tables[0].count)
		return &tables[0].entries[index];
	index -= tables[0].count;
	return index < tables[1].count ? &tables[1].entries[index] : NULL;
}
