#include "hook/callees.h"

#include "elf/names.h"
#include "process.h"

/* In a non-PIE program, the address of an import is that of its PLT entry. */
static const char *import_at(const struct pms_symbol_table *table, uint64_t address)
{
	for (size_t i = 1; i < table->count; i++)
		if (table->symbols[i].st_shndx == SHN_UNDEF &&
		    table->symbols[i].st_value == address)
			return pms_table_string(table, table->symbols[i].st_name);
	return NULL;
}

static const char *symbol_name(struct pms_object *object, uint64_t address)
{
	const struct pms_symbol *symbol;

	if (!object->file.file || !pms_object_sort(object))
		return NULL;
	symbol = pms_object_symbol_at(object, address);
	return symbol ? symbol->name : address ? import_at(&object->dynamic.table, address) : NULL;
}

static pms_ref describe(struct pms_module *module, uintptr_t pointer)
{
	uint64_t address = pointer - module->object.image.base;
	char buffer[PMS_NAME_MAX];
	struct pms_text text = PMS_TEXT(buffer);
	const char *name = symbol_name(&module->callee_names, address);

	if (name)
		pms_name_display(&text, name);
	else
		pms_text_add(&text, "%s+0x%lx", module->names.name, address);
	return pms_arena_add_text(&pms_arena, buffer);
}

/* Returns whether the row points into `leaving`. */
static bool name_row(struct pms_row *row, struct pms_module *leaving)
{
	const struct pms_hook_record *hook = pms_arena_at(&pms_arena, row->hook, sizeof(*hook));
	struct pms_module *module;

	if (row->flags != PMS_ROW_KEYED || !hook || hook->key_kind != PMS_KEY_CALLEE)
		return false;
	module = leaving ? leaving : pms_module_at(row->key);
	if (!module || !pms_within(row->key, module->low, module->high - module->low))
		return false;
	if (!row->callee)
		row->callee = describe(module, row->key);
	if (leaving && row->callee)
		row->flags |= PMS_ROW_UNLOADED;
	return leaving;
}

static void name_rows(struct pms_module *leaving)
{
	const struct pms_thread_record *thread;
	struct pms_row *row;
	bool closed = false;

	pms_lock(&pms_process.arena_lock);
	PMS_ARENA_EACH(&pms_arena, &pms_header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(&pms_arena, &thread->rows, row, sizeof(*row))
			closed |= name_row(row, leaving);
	pms_unlock(&pms_process.arena_lock);
	if (closed)
		pms_process_bump_epoch();
}

void pms_callees_name_all(void)
{
	name_rows(NULL);
}

void pms_callees_unload(struct pms_module *module)
{
	name_rows(module);
}

void pms_callees_keep_files(struct pms_module *module)
{
	struct pms_object *object = &module->object, *kept = &module->callee_names;

	*kept = (struct pms_object){
		.image = object->file, .file = object->file, .debug = object->debug};
	pms_dynamic_read(&kept->dynamic, &kept->file);
	object->file = object->debug = (struct pms_image){0};
}
