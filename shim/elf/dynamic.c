#include "elf/dynamic.h"

#include <string.h>

#define VERSION_HIDDEN 0x8000
#define MOST_VERSIONS 4096

struct gnu_hash {
	uint32_t bucket_count, first_symbol;
	const uint32_t *buckets, *chain;
	size_t chain_count;
};

static uint64_t value_of(const struct pms_dynamic *dynamic, int64_t tag)
{
	for (size_t i = 0; i < dynamic->entry_count; i++)
		if (dynamic->entries[i].d_tag == tag)
			return dynamic->entries[i].d_un.d_val;
	return 0;
}

/* A dynamic tag's address as in the file. glibc relocates some tags in place, and not others. */
static uint64_t address_of(const struct pms_dynamic *dynamic, const struct pms_image *image,
			   int64_t tag)
{
	uint64_t value = value_of(dynamic, tag);

	return value && pms_image_segment_at(image, value - image->base) ? value - image->base
									 : value;
}

static bool read_gnu_hash(struct gnu_hash *hash, const struct pms_image *image, uint64_t address)
{
	const uint32_t *header = address ? PMS_IMAGE_ARRAY(image, address, uint32_t, 4) : NULL;

	if (!header || !header[0])
		return false;
	address += 4 * sizeof(uint32_t) + header[2] * sizeof(uint64_t);
	*hash = (struct gnu_hash){header[0], header[1],
				  PMS_IMAGE_ARRAY(image, address, uint32_t, header[0]), NULL, 0};
	if (!hash->buckets)
		return false;
	hash->chain = hash->buckets + hash->bucket_count;
	hash->chain_count =
		pms_image_bytes(image, address).size / sizeof(uint32_t) - hash->bucket_count;
	return true;
}

static size_t count_hashed(const struct pms_dynamic *dynamic, const struct pms_image *image)
{
	uint64_t old_hash = address_of(dynamic, image, DT_HASH);
	const uint32_t *header = old_hash ? PMS_IMAGE_ARRAY(image, old_hash, uint32_t, 2) : NULL;
	struct gnu_hash hash;
	size_t last = 0;

	if (header)
		return header[1];
	if (!read_gnu_hash(&hash, image, dynamic->gnu_hash))
		return 0;
	for (size_t i = 0; i < hash.bucket_count; i++)
		last = PMS_MAX(last, hash.buckets[i]);
	if (last < hash.first_symbol)
		return 0;
	while (last - hash.first_symbol < hash.chain_count &&
	       !(hash.chain[last - hash.first_symbol] & 1))
		last++;
	return last + 1;
}

/*
 * No tag gives the size of .dynsym, so it is inferred from the hash table. If no symbol is hashed,
 * only the relocations show how many there are.
 */
static size_t count_symbols(const struct pms_dynamic *dynamic, const struct pms_image *image)
{
	size_t count = count_hashed(dynamic, image), position = 0;
	const Elf64_Rela *relocation;

	if (count)
		return count;
	while ((relocation = pms_dynamic_next(dynamic, &position)))
		count = PMS_MAX(count, ELF64_R_SYM(relocation->r_info) + 1);
	return count;
}

static struct pms_relocations read_relocations(const struct pms_dynamic *dynamic,
					       const struct pms_image *image, int64_t tag,
					       int64_t size_tag)
{
	size_t count = value_of(dynamic, size_tag) / sizeof(Elf64_Rela);
	const Elf64_Rela *entries =
		PMS_IMAGE_ARRAY(image, address_of(dynamic, image, tag), Elf64_Rela, count);

	return (struct pms_relocations){entries, entries ? count : 0};
}

static void read_symbols(struct pms_dynamic *dynamic, const struct pms_image *image)
{
	size_t size = value_of(dynamic, DT_STRSZ), count = count_symbols(dynamic, image);
	uint64_t versions = address_of(dynamic, image, DT_VERSYM);
	const char *strings =
		PMS_IMAGE_ARRAY(image, address_of(dynamic, image, DT_STRTAB), char, size);
	const Elf64_Sym *symbols =
		PMS_IMAGE_ARRAY(image, address_of(dynamic, image, DT_SYMTAB), Elf64_Sym, count);

	if (!strings || !size || strings[size - 1] || !symbols)
		return;
	dynamic->table = (struct pms_symbol_table){symbols, count, strings, size};
	dynamic->versions = versions ? PMS_IMAGE_ARRAY(image, versions, Elf64_Half, count) : NULL;
}

void pms_dynamic_read(struct pms_dynamic *dynamic, const struct pms_image *image)
{
	const Elf64_Phdr *segment = pms_image_segment(image, PT_DYNAMIC);
	size_t most = segment ? segment->p_filesz / sizeof(Elf64_Dyn) : 0;

	*dynamic = (struct pms_dynamic){.soname = ""};
	dynamic->entries = most ? PMS_IMAGE_ARRAY(image, segment->p_vaddr, Elf64_Dyn, most) : NULL;
	if (!dynamic->entries)
		return;
	while (dynamic->entry_count < most && dynamic->entries[dynamic->entry_count].d_tag)
		dynamic->entry_count++;
	dynamic->gnu_hash = address_of(dynamic, image, DT_GNU_HASH);
	dynamic->version_needs = address_of(dynamic, image, DT_VERNEED);
	dynamic->version_definitions = address_of(dynamic, image, DT_VERDEF);
	dynamic->relocations[0] = read_relocations(dynamic, image, DT_RELA, DT_RELASZ);
	dynamic->relocations[1] = read_relocations(dynamic, image, DT_JMPREL, DT_PLTRELSZ);
	read_symbols(dynamic, image);
	dynamic->soname = pms_table_string(&dynamic->table, value_of(dynamic, DT_SONAME));
	dynamic->text_relocations = value_of(dynamic, DT_FLAGS) & DF_TEXTREL;
	for (size_t i = 0; i < dynamic->entry_count; i++)
		dynamic->text_relocations |= dynamic->entries[i].d_tag == DT_TEXTREL;
}

static const char *name_of(const struct pms_dynamic *dynamic, size_t symbol)
{
	const struct pms_symbol_table *table = &dynamic->table;

	return symbol && symbol < table->count
		       ? pms_table_string(table, table->symbols[symbol].st_name)
		       : "";
}

const char *pms_dynamic_name(const struct pms_dynamic *dynamic, const Elf64_Rela *relocation)
{
	return name_of(dynamic, ELF64_R_SYM(relocation->r_info));
}

/* These two return the offset of the version's name, or 0. */
static uint32_t defined_version(const struct pms_image *image, uint64_t at, unsigned index)
{
	const Elf64_Verdef *version;

	for (int budget = MOST_VERSIONS;
	     at && budget-- && (version = PMS_IMAGE_ARRAY(image, at, Elf64_Verdef, 1));
	     at = version->vd_next ? at + version->vd_next : 0) {
		const Elf64_Verdaux *name =
			PMS_IMAGE_ARRAY(image, at + version->vd_aux, Elf64_Verdaux, 1);

		if (name && version->vd_ndx == index)
			return name->vda_name;
	}
	return 0;
}

static uint32_t needed_version(const struct pms_image *image, uint64_t at, unsigned index)
{
	int budget = MOST_VERSIONS;
	const Elf64_Verneed *file;
	const Elf64_Vernaux *version;

	for (; at && budget-- > 0 && (file = PMS_IMAGE_ARRAY(image, at, Elf64_Verneed, 1));
	     at = file->vn_next ? at + file->vn_next : 0)
		for (uint64_t next = at + file->vn_aux;
		     next && budget-- > 0 &&
		     (version = PMS_IMAGE_ARRAY(image, next, Elf64_Vernaux, 1));
		     next = version->vna_next ? next + version->vna_next : 0)
			if ((version->vna_other & ~VERSION_HIDDEN) == (int)index)
				return version->vna_name;
	return 0;
}

const char *pms_dynamic_version(const struct pms_dynamic *dynamic, const struct pms_image *image,
				size_t symbol)
{
	unsigned index;
	uint32_t name;

	if (!dynamic->versions || symbol >= dynamic->table.count)
		return NULL;
	index = dynamic->versions[symbol] & ~VERSION_HIDDEN;
	if (index <= VER_NDX_GLOBAL)
		return NULL;
	name = needed_version(image, dynamic->version_needs, index);
	if (!name)
		name = defined_version(image, dynamic->version_definitions, index);
	return name ? pms_table_string(&dynamic->table, name) : NULL;
}

/* Narrows [*first, *end) to the symbols that share a name's bucket. */
static void narrow(const struct gnu_hash *hash, const char *name, size_t *first, size_t *end)
{
	uint32_t value = 5381;
	size_t last;

	for (; *name; name++)
		value = value * 33 + (uint8_t)*name;
	last = *first = hash->buckets[value % hash->bucket_count];
	if (!last || last < hash->first_symbol) {
		*end = 0;
		return;
	}
	while (last - hash->first_symbol < hash->chain_count &&
	       !(hash->chain[last - hash->first_symbol] & 1))
		last++;
	*end = PMS_MIN(*end, last + 1);
}

const Elf64_Sym *pms_dynamic_find(const struct pms_dynamic *dynamic, const struct pms_image *image,
				  const char *name, const char *version)
{
	size_t first = 1, end = dynamic->table.count;
	const Elf64_Sym *usual = NULL;
	struct gnu_hash hash;

	if (read_gnu_hash(&hash, image, dynamic->gnu_hash))
		narrow(&hash, name, &first, &end);
	for (size_t i = first; i < end; i++) {
		const Elf64_Sym *symbol = &dynamic->table.symbols[i];
		const char *has;

		if (symbol->st_shndx == SHN_UNDEF || strcmp(name_of(dynamic, i), name) != 0)
			continue;
		has = pms_dynamic_version(dynamic, image, i);
		/* An unversioned reference binds to the oldest version, which has index 2. */
		if (!has || (version ? strcmp(has, version) == 0
				     : (dynamic->versions[i] & ~VERSION_HIDDEN) == 2))
			return symbol;
		if (!version && !(dynamic->versions[i] & VERSION_HIDDEN))
			usual = symbol;
	}
	return usual;
}

bool pms_dynamic_needs(const struct pms_dynamic *dynamic, const char *soname)
{
	for (const Elf64_Dyn *entry = dynamic->entries;
	     entry && entry < dynamic->entries + dynamic->entry_count; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    strcmp(pms_table_string(&dynamic->table, entry->d_un.d_val), soname) == 0)
			return true;
	return false;
}

bool pms_dynamic_imports(const struct pms_dynamic *dynamic, const char *name)
{
	for (size_t i = 1; i < dynamic->table.count; i++)
		if (dynamic->table.symbols[i].st_shndx == SHN_UNDEF &&
		    strcmp(name_of(dynamic, i), name) == 0)
			return true;
	return false;
}
