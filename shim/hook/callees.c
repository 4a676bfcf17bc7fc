#include "hook/callees.h"

#include "common/row.h"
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

static void name_part(struct pms_row *row, struct pms_part *part, struct pms_module *leaving)
{
	struct pms_module *module;

	if (part->unloaded || (part->kind != PMS_KEY_CALLEE && part->kind != PMS_PART_FRAME))
		return;
	module = leaving ? leaving : pms_module_at(part->value);
	if (!module || !pms_within(part->value, module->low, module->high - module->low))
		return;
	if (!part->text)
		pms_publish(&part->text, describe(module, part->value));
	/* The address may become another's. No call has this key, so that one gets a row of its
	 * own. */
	if (leaving) {
		part->unloaded = true;
		pms_publish(&row->key, row->key ^ (pms_hash(part->text) | 1ULL << 31) << 32);
	}
}

static void name_rows(struct pms_module *leaving)
{
	const struct pms_thread_record *thread;
	struct pms_row *row;

	pms_lock(&pms_process.arena_lock);
	PMS_ARENA_EACH(&pms_arena, &pms_header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(&pms_arena, &thread->rows, row, sizeof(*row))
			for (unsigned i = 0; i < row->part_count; i++)
				name_part(row, &pms_row_parts(row)[i], leaving);
	pms_unlock(&pms_process.arena_lock);
	if (leaving)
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
