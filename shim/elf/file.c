#include "elf/file.h"

#include "elf/crc.h"
#include "rt/environment.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MOST_LINKS 8

static char cache[PMS_PATH_MAX / 4];

bool pms_elf_open(struct pms_image *file, const char *path)
{
	size_t size = 0;
	const uint8_t *data = pms_file_map(path, &size);

	if (pms_image_of_file(file, data, size))
		return true;
	pms_elf_close(file);
	return false;
}

void pms_elf_close(struct pms_image *file)
{
	struct pms_image old = *file;

	/* Another thread may fork now, and its child must not find a file that is unmapped. */
	*file = (struct pms_image){0};
	pms_sys_unmap(old.file, old.file_size);
}

/* The header of a section, or NULL if `index` is past the last. */
static const Elf64_Shdr *section_header(const struct pms_image *file, size_t index)
{
	const Elf64_Ehdr *header = pms_elf_header(file->file, file->file_size);

	if (!header || header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % 8 ||
	    header->e_shoff > file->file_size || index >= header->e_shnum ||
	    index >= (file->file_size - header->e_shoff) / sizeof(Elf64_Shdr))
		return NULL;
	return (const Elf64_Shdr *)(file->file + header->e_shoff) + index;
}

static struct pms_bytes contents(const struct pms_image *file, const Elf64_Shdr *section)
{
	if (!section || section->sh_type == SHT_NOBITS || section->sh_offset > file->file_size ||
	    section->sh_size > file->file_size - section->sh_offset)
		return (struct pms_bytes){0};
	return (struct pms_bytes){file->file + section->sh_offset, section->sh_size};
}

static struct pms_symbol_table strings_in(const struct pms_image *file, size_t index)
{
	struct pms_bytes bytes = contents(file, section_header(file, index));

	if (!bytes.size || bytes.data[bytes.size - 1])
		return (struct pms_symbol_table){0};
	return (struct pms_symbol_table){.strings = (const char *)bytes.data,
					 .strings_size = bytes.size};
}

struct pms_bytes pms_elf_section(const struct pms_image *file, const char *name)
{
	const Elf64_Ehdr *header = pms_elf_header(file->file, file->file_size);
	struct pms_symbol_table names = strings_in(file, header ? header->e_shstrndx : 0);
	const Elf64_Shdr *section;

	for (size_t i = 0; (section = section_header(file, i)); i++)
		if (strcmp(pms_table_string(&names, section->sh_name), name) == 0)
			break;
	return contents(file, section);
}

bool pms_elf_is_data(const struct pms_image *file, uint64_t address)
{
	const Elf64_Shdr *section;

	for (size_t i = 0; (section = section_header(file, i)); i++)
		if ((section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR | SHF_TLS)) == SHF_ALLOC &&
		    pms_within(address, section->sh_addr, section->sh_size))
			return true;
	return false;
}

struct pms_symbol_table pms_elf_symbols(const struct pms_image *file)
{
	const Elf64_Shdr *section;

	for (size_t i = 0; (section = section_header(file, i)); i++) {
		if (section->sh_type == SHT_SYMTAB && section->sh_offset % 8 == 0) {
			struct pms_symbol_table table = strings_in(file, section->sh_link);
			struct pms_bytes bytes = contents(file, section);

			table.symbols = (const Elf64_Sym *)bytes.data;
			table.count = bytes.size / sizeof(Elf64_Sym);
			return table;
		}
	}
	return (struct pms_symbol_table){0};
}

static bool same_bytes(struct pms_bytes a, struct pms_bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

/*
 * Compares loosely: breakpoints and text relocations change only a few bytes, but a different build
 * changes many.
 */
static bool same_code(struct pms_bytes a, struct pms_bytes b)
{
	size_t differences = 0;

	for (size_t i = 0; i < a.size && a.size == b.size; i++)
		differences += a.data[i] != b.data[i];
	return a.size == b.size && differences <= a.size / 4096;
}

bool pms_elf_is_loaded_as(const struct pms_image *file, const struct pms_image *loaded)
{
	struct pms_bytes id = pms_image_build_id(loaded);

	if (file->segment_count != loaded->segment_count ||
	    memcmp(file->segments, loaded->segments, file->segment_count * sizeof(Elf64_Phdr)) != 0)
		return false;
	if (id.size)
		return same_bytes(id, pms_image_build_id(file));
	for (size_t i = 0; i < loaded->segment_count; i++) {
		const Elf64_Phdr *segment = &loaded->segments[i];

		if (segment->p_type == PT_LOAD &&
		    !same_code(pms_image_code(file, segment->p_vaddr),
			       pms_image_code(loaded, segment->p_vaddr)))
			return false;
	}
	return true;
}

static bool open_if_it_belongs(struct pms_image *debug, const char *path, struct pms_bytes id,
			       uint32_t crc)
{
	if (!pms_elf_open(debug, path))
		return false;
	if (pms_elf_symbols(debug).count &&
	    (id.size ? same_bytes(id, pms_image_build_id(debug))
		     : pms_crc32(debug->file, debug->file_size, 0) == crc))
		return true;
	pms_elf_close(debug);
	return false;
}

static bool open_by_link(struct pms_image *debug, struct pms_bytes link, struct pms_bytes id,
			 const char *path)
{
	static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
	int directory = (int)(pms_base_name(path) - path);
	char candidate[PMS_PATH_MAX];
	uint32_t crc;

	if (link.size <= sizeof(crc) || !memchr(link.data, '\0', link.size - sizeof(crc)))
		return false;
	memcpy(&crc, link.data + link.size - sizeof(crc), sizeof(crc));
	for (size_t i = 0; i < PMS_COUNT(places); i++)
		if (pms_format(candidate, sizeof(candidate), "%s%.*s%s%s", places[i][0], directory,
			       path, places[i][1], (const char *)link.data) &&
		    open_if_it_belongs(debug, candidate, id, crc))
			return true;
	return false;
}

/* The places and their order are libdebuginfod's. */
void pms_elf_find_cache(char **environment)
{
	const char *given = pms_environment_value(environment, "DEBUGINFOD_CACHE_PATH");
	const char *base = pms_environment_value(environment, "XDG_CACHE_HOME");
	const char *home = pms_environment_value(environment, "HOME");
	struct stat status;

	if (given) {
		pms_format(cache, sizeof(cache), "%s", given);
		return;
	}
	pms_format(cache, sizeof(cache), "%s/.debuginfod_client_cache", home ? home : "");
	if (pms_file_stat(cache, 0, &status) == 0)
		return;
	if (base)
		pms_format(cache, sizeof(cache), "%s/debuginfod_client", base);
	else
		pms_format(cache, sizeof(cache), "%s/.cache/debuginfod_client", home ? home : "");
}

bool pms_elf_cached_path(char *path, struct pms_bytes id)
{
	struct pms_text text = pms_text_over(path, PMS_PATH_MAX);

	pms_text_add(&text, "%s/", cache);
	pms_text_add_hex(&text, id.data, id.size);
	pms_text_add(&text, "/debuginfo");
	return *cache && id.size && !text.cut;
}

bool pms_elf_open_debug(struct pms_image *debug, const struct pms_image *loaded,
			const struct pms_image *file, const char *path)
{
	struct pms_bytes id = pms_image_build_id(loaded);
	char buffer[PMS_PATH_MAX];
	struct pms_text by_id = PMS_TEXT(buffer);

	pms_text_add(&by_id, DEBUG_ROOT "/.build-id/");
	for (size_t i = 0; i < id.size && !by_id.cut; i++)
		pms_text_add(&by_id, i ? "%02x" : "%02x/", id.data[i]);
	pms_text_add(&by_id, ".debug");
	return (id.size && open_if_it_belongs(debug, buffer, id, 0)) ||
	       open_by_link(debug, pms_elf_section(file, ".gnu_debuglink"), id, path) ||
	       (pms_elf_cached_path(buffer, id) && open_if_it_belongs(debug, buffer, id, 0));
}

void pms_elf_real_path(char *real, const char *path)
{
	char target[PMS_PATH_MAX];

	pms_format(real, PMS_PATH_MAX, "%s", path);
	for (int links = 0; links < MOST_LINKS; links++) {
		long length;
		size_t kept;

		target[0] = '\0';
		length = pms_sys(SYS_readlinkat, AT_FDCWD, real, target, sizeof(target));
		if (length <= 0)
			return;
		kept = *target == '/' ? 0 : pms_base_name(real) - real;
		pms_format(real + kept, PMS_PATH_MAX - kept, "%.*s", (int)length, target);
	}
}
