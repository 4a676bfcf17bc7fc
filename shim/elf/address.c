#include "elf/address.h"

#include "elf/cfi.h"
#include "elf/names.h"

/* In a non-PIE program, the address of an import is that of its PLT entry. */
static const char *import_at(const struct pms_symbol_table *table, uint64_t address)
{
	for (size_t i = 1; i < table->count; i++)
		if (table->symbols[i].st_shndx == SHN_UNDEF &&
		    table->symbols[i].st_value == address)
			return pms_table_string(table, table->symbols[i].st_name);
	return NULL;
}

/*
 * The symbol of the function that holds an address, in code without unwind tables. One that has no
 * size reaches to the next function, unless the names of some functions have been stripped.
 */
static const struct pms_symbol *symbol_around(const struct pms_object *object, uint64_t address)
{
	const struct pms_symbol *label = NULL;
	size_t next = pms_object_first_from(object, address);
	uint64_t with_tables, after;

	pms_cfi_neighbours(&object->image, address, &with_tables, &after);
	if (!pms_image_code(&object->image, address).size)
		return NULL;
	while (next-- && object->symbols[next].address > with_tables) {
		const struct pms_symbol *symbol = &object->symbols[next];

		if (pms_within(address, symbol->address, symbol->size))
			return pms_object_symbol_at(object, symbol->address);
		if (symbol->size)
			break;
		label = label ? label : symbol;
		if (symbol->type != STT_NOTYPE)
			break;
	}
	return label && !object->stripped ? pms_object_symbol_at(object, label->address) : NULL;
}

static const char *symbol_name(struct pms_object *object, uint64_t address)
{
	const struct pms_symbol *symbol;
	const char *import;

	if (!object->file.file || !pms_object_sort(object))
		return NULL;
	symbol = pms_object_symbol_at(object, address);
	if (symbol || !address)
		return symbol ? symbol->name : NULL;
	import = import_at(&object->dynamic.table, address);
	symbol = import ? NULL : symbol_around(object, address);
	return symbol ? symbol->name : import;
}

void pms_address_describe(struct pms_text *text, struct pms_object *object, const char *module,
			  uint64_t address)
{
	const char *name = symbol_name(object, address);

	if (name)
		pms_name_display(text, name);
	else
		pms_text_add(text, "%s+0x%lx", module, address);
}

void pms_address_build_id(struct pms_text *text, const struct pms_image *image)
{
	struct pms_bytes id = pms_image_build_id(image);

	pms_text_add_hex(text, id.data, id.size);
}
