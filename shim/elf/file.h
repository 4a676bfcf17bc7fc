/* ELF files on disk: their sections, which are not loaded, and their separate debug files. */
#pragma once

#include "elf/image.h"

/* A symbol table and its strings, which are known to end in a NUL. */
struct pms_symbol_table {
	const Elf64_Sym *symbols;
	size_t count;
	const char *strings;
	size_t strings_size;
};

static inline const char *pms_table_string(const struct pms_symbol_table *table, uint64_t offset)
{
	return offset < table->strings_size ? table->strings + offset : "";
}

/* Maps an ELF file as an image. False, with nothing mapped, if it is not one. */
bool pms_elf_open(struct pms_image *file, const char *path);
void pms_elf_close(struct pms_image *file);

/* The contents of the named section. Empty if there is none. */
struct pms_bytes pms_elf_section(const struct pms_image *file, const char *name);
/* Whether the address is in a section that is loaded, and holds no code. */
bool pms_elf_is_data(const struct pms_image *file, uint64_t address);
/* The file's .symtab. Empty if the file is stripped. */
struct pms_symbol_table pms_elf_symbols(const struct pms_image *file);

/* Whether the file is the one that was loaded, rather than one that has replaced it since. */
bool pms_elf_is_loaded_as(const struct pms_image *file, const struct pms_image *loaded);

/* Finds the directory in which debuginfod's clients keep what they have downloaded. */
void pms_elf_find_cache(char **environment);
/* Where that cache would have the debug file of a build id. `path` holds PMS_PATH_MAX bytes. */
bool pms_elf_cached_path(char *path, struct pms_bytes id);
/*
 * Opens the separate debug file of a module: by build id, by .gnu_debuglink, or in the cache.
 * `file` may be unopened; `path` is where the module really lies.
 */
bool pms_elf_open_debug(struct pms_image *debug, const struct pms_image *loaded,
			const struct pms_image *file, const char *path);
/* Follows symbolic links in the last part of a path. `real` holds PMS_PATH_MAX bytes. */
void pms_elf_real_path(char *real, const char *path);
