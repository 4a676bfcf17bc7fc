#include "elf/variables.h"

#include "elf/names.h"
#include "elf/spelling.h"

static bool has_name(const char *symbol, const char *name)
{
	char buffer[PMS_NAME_MAX];
	struct pms_text demangled = PMS_TEXT(buffer);
	size_t length = strlen(name);

	/* A compiler adds .0 to the static variable of a function, and .lto_priv.0 under LTO. */
	if (strncmp(symbol, name, length) == 0 && strchr(".@", symbol[length]))
		return true;
	return pms_name_is_mangled(symbol) &&
	       strstr(symbol, pms_spelling_last_word(name, &length)) &&
	       pms_name_demangle(&demangled, symbol, false) && pms_spelling_fit(name, buffer);
}

static void search(struct pms_variable *found, const struct pms_symbol_table *table,
		   const char *name)
{
	for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
	     symbol++) {
		uint8_t type = ELF64_ST_TYPE(symbol->st_info);

		if ((type != STT_OBJECT && type != STT_TLS) || symbol->st_shndx == SHN_UNDEF ||
		    symbol->st_shndx == SHN_ABS ||
		    !has_name(pms_table_string(table, symbol->st_name), name))
			continue;
		found->count += !found->count || found->address != symbol->st_value;
		found->address = symbol->st_value;
		found->is_thread_local = type == STT_TLS;
	}
}

struct pms_variable pms_variable_find(const struct pms_object *object, const char *name)
{
	struct pms_symbol_table full =
		pms_elf_symbols(object->debug.file ? &object->debug : &object->file);
	struct pms_variable found = {0};

	if (object->dynamic.table.count)
		search(&found, &object->dynamic.table, name);
	found.is_exported = found.count;
	if (full.count)
		search(&found, &full, name);
	return found;
}
