#include "modules/callees.h"

#include "elf/address.h"
#include "elf/names.h"
#include "segment/figures.h"
#include "segment/process.h"

static bool is_enabled;

static pms_ref describe(struct pms_module *module, uintptr_t pointer)
{
	char buffer[PMS_NAME_MAX];
	struct pms_text text = PMS_TEXT(buffer);

	pms_address_describe(&text, &module->callee_names, module->names.name,
			     pointer - module->object.image.base);
	return pms_arena_add_text(&pms_arena, buffer);
}

static void name_part(struct pms_row *row, struct pms_part *part, struct pms_module *unloading)
{
	struct pms_module *module;

	if (part->unloaded || (part->kind != PMS_KEY_CALLEE && part->kind != PMS_PART_FRAME))
		return;
	module = unloading ? unloading : pms_module_at(part->value);
	if (!module || !pms_within(part->value, module->low, module->high - module->low))
		return;
	if (!part->text)
		pms_publish(&part->text, describe(module, part->value));
	/*
	 * Another module may be loaded at this address. Change the row's key to one that no call
	 * has, so that calls into the new module get a new row.
	 */
	if (unloading) {
		part->unloaded = true;
		pms_publish(&row->key, row->key ^ (pms_hash(part->text) | 1ULL << 31) << 32);
	}
}

/* Names the addresses in one module that is being unloaded, or with NULL in every loaded module. */
static void name_rows(struct pms_module *unloading)
{
	const struct pms_thread_record *thread;
	struct pms_row *row;

	pms_lock(&pms_process.arena_lock);
	PMS_ARENA_EACH(&pms_arena, &pms_header->threads, thread, sizeof(*thread))
		PMS_ARENA_EACH(&pms_arena, &thread->rows, row, sizeof(*row))
			for (unsigned i = 0;
			     i < row->part_count && pms_figures_row(&pms_arena, row_ref); i++)
				name_part(row, &pms_row_parts(row)[i], unloading);
	pms_unlock(&pms_process.arena_lock);
	if (unloading)
		pms_process_bump_epoch();
}

void pms_callees_name_all(void)
{
	if (is_enabled)
		name_rows(NULL);
}

void pms_callees_unload(struct pms_module *module)
{
	if (!is_enabled)
		return;
	name_rows(module);
	pms_object_close(&module->callee_names);
	if (module->mapping)
		module->mapping->high = 0;
}

static void add_mapping(struct pms_module *module)
{
	struct pms_mapping_record record = {
		.base = module->object.image.base, .low = module->low, .high = module->high};
	char buffer[PMS_PATH_MAX];
	struct pms_text id;

	pms_lock(&pms_process.arena_lock);
	pms_elf_real_path(buffer, module->path);
	record.path = pms_arena_add_text(&pms_arena, buffer);
	id = PMS_TEXT(buffer);
	pms_address_build_id(&id, &module->object.image);
	record.build_id = pms_arena_add_text(&pms_arena, buffer);
	record.name = pms_arena_add_text(&pms_arena, module->names.name);
	module->mapping = pms_arena_at(
		&pms_arena,
		pms_arena_add(&pms_arena, &pms_header->mappings, &record, sizeof(record)),
		sizeof(record));
	pms_unlock(&pms_process.arena_lock);
}

void pms_callees_keep_files(struct pms_module *module)
{
	struct pms_object *object = &module->object, *kept = &module->callee_names;

	if (!is_enabled)
		return;
	add_mapping(module);
	*kept = (struct pms_object){
		.image = object->file, .file = object->file, .debug = object->debug};
	pms_dynamic_read(&kept->dynamic, &kept->file);
	object->file = object->debug = (struct pms_image){0};
}

void pms_callees_enable(void)
{
	if (is_enabled)
		return;
	is_enabled = true;
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		if (module->stage < PMS_MODULE_PLANNED)
			continue;
		pms_object_open(&module->object, module->path);
		pms_callees_keep_files(module);
	}
}

bool pms_callees_are_enabled(void)
{
	return is_enabled;
}
