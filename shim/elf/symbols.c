#include "elf/symbols.h"

#include <string.h>

#include "elf/cfi.h"
#include "elf/minidebug.h"
#include "rt/sort.h"

void pms_object_open(struct pms_object *object, const char *path)
{
	char real[PMS_PATH_MAX];

	/* An image that is itself read from the file needs no comparing, which can take long. */
	if (pms_elf_open(&object->file, path) && !object->image.file &&
	    !pms_elf_is_loaded_as(&object->file, &object->image)) {
		pms_elf_close(&object->file);
		object->replaced = true;
	}
	if (!pms_elf_symbols(&object->file).count) {
		pms_elf_real_path(real, path);
		if (!pms_elf_open_debug(&object->debug, &object->image, &object->file, real))
			pms_minidebug_open(&object->debug, &object->file);
	}
}

static void add_table(struct pms_object *object, const struct pms_symbol_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const Elf64_Sym *symbol = &table->symbols[i];
		const char *name = pms_table_string(table, symbol->st_name);
		uint8_t type = ELF64_ST_TYPE(symbol->st_info);

		if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
		    !symbol->st_name)
			continue;
		/* mold names each PLT stub, which only jumps to the real function. */
		if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL && !symbol->st_size &&
		    strstr(name, "$plt"))
			continue;
		/* Arm's mapping symbols, $x and $d, only mark where code and data begin. */
		if (type != STT_FUNC && type != STT_GNU_IFUNC &&
		    (type != STT_NOTYPE || *name == '$' ||
		     !pms_image_code(&object->image, symbol->st_value).size))
			continue;
		object->symbols[object->symbol_count++] = (struct pms_symbol){
			.address = symbol->st_value,
			.name = name,
			.size = PMS_MIN(symbol->st_size, UINT32_MAX),
			.type = type,
			.global = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL,
		};
	}
}

bool pms_object_list(struct pms_object *object)
{
	struct pms_symbol_table full =
		pms_elf_symbols(object->debug.file ? &object->debug : &object->file);

	if (object->symbols)
		return true;
	object->stripped = !full.count;
	object->symbols = PMS_POOL_NEW(&object->pool, struct pms_symbol,
				       full.count + object->dynamic.table.count);
	if (!object->symbols)
		return false;
	add_table(object, &object->dynamic.table);
	add_table(object, &full);
	return true;
}

bool pms_object_sort(struct pms_object *object)
{
	if (!object->sorted && pms_object_list(object))
		object->sorted =
			pms_sort(object->symbols, object->symbol_count, sizeof(*object->symbols));
	return object->sorted;
}

void pms_object_close(struct pms_object *object)
{
	/* Another thread may fork now, and its child must not find symbols that are unmapped. */
	object->symbol_count = 0;
	object->symbols = NULL;
	object->sorted = false;
	pms_elf_close(&object->file);
	pms_elf_close(&object->debug);
	pms_pool_release(&object->pool);
}

static size_t rank(const struct pms_object *object, uint64_t address)
{
	return pms_rank(object->symbols, object->symbol_count, sizeof(*object->symbols), address);
}

size_t pms_object_first_from(const struct pms_object *object, uint64_t address)
{
	return address ? rank(object, address - 1) : 0;
}

const struct pms_symbol *pms_object_symbol_at(const struct pms_object *object, uint64_t address)
{
	const struct pms_symbol *best = NULL;

	for (size_t i = pms_object_first_from(object, address);
	     i < object->symbol_count && object->symbols[i].address == address; i++)
		if (!best || pms_symbol_is_plainer(&object->symbols[i], best))
			best = &object->symbols[i];
	return best;
}

void pms_object_neighbours(const struct pms_object *object, uint64_t address, uint64_t *before,
			   uint64_t *after)
{
	size_t next = rank(object, address);

	pms_cfi_neighbours(&object->image, address, before, after);
	if (next)
		*before = PMS_MAX(*before, object->symbols[next - 1].address);
	if (next < object->symbol_count)
		*after = PMS_MIN(*after, object->symbols[next].address);
}

/*
 * Ranks the names of one function. The lowest score goes to a short, exported function symbol with
 * few leading underscores.
 */
static uint64_t obscurity(const struct pms_symbol *symbol)
{
	uint64_t underscores = 0;

	while (underscores < 3 && symbol->name[underscores] == '_')
		underscores++;
	return (uint64_t)(symbol->type == STT_NOTYPE) << 40 | (uint64_t)!symbol->global << 39 |
	       underscores << 32 | (uint32_t)strlen(symbol->name);
}

bool pms_symbol_is_plainer(const struct pms_symbol *a, const struct pms_symbol *b)
{
	return obscurity(a) < obscurity(b);
}
