#include "modules/imports.h"

#include "patch/got.h"
#include "rt/sort.h"
#include "segment/process.h"

static uintptr_t function_of(const struct pms_module *module, const struct pms_module_hook *hook)
{
	uintptr_t address = module->object.image.base + hook->address;

	return hook->is_ifunc ? pms_arch_resolve_ifunc(address) : address;
}

static const Elf64_Sym *definition_in(const struct pms_module *module, const char *name,
				      const char *version)
{
	return PMS_LOADED(module) ? pms_dynamic_find(&module->object.dynamic, &module->object.image,
						     name, version)
				  : NULL;
}

/*
 * Whether the loader would bind an import that is still lazy to the definition in `definer`. The
 * loader's lookup scopes are not visible, so wherever they could matter the answer is no.
 */
static bool would_bind(const struct pms_module *importer, const struct pms_module *definer,
		       const char *name, const char *version)
{
	for (const struct pms_module *other = pms_modules; other; other = other->next) {
		if (other == definer && importer->initial)
			return definer->initial;
		if (other != definer && definition_in(other, name, version))
			return false;
	}
	return definer->initial || definer->scan_number == importer->scan_number ||
	       pms_dynamic_needs(&importer->object.dynamic, definer->object.dynamic.soname);
}

/* Sets the hook and the function if `value`, which the GOT entry holds, leads to a GOT hook. */
static void match_import(struct pms_import *import, const struct pms_module *importer,
			 const Elf64_Rela *relocation, uintptr_t value)
{
	const struct pms_object *object = &importer->object;
	const char *name = pms_dynamic_name(&object->dynamic, relocation);
	const char *version = pms_dynamic_version(&object->dynamic, &object->image,
						  ELF64_R_SYM(relocation->r_info));
	bool may_be_lazy =
		import->in_plt && pms_within(value, importer->low, importer->high - importer->low);

	for (const struct pms_module *definer = pms_modules; definer; definer = definer->next) {
		const Elf64_Sym *symbol = definer->got_count && definer->relocated
						  ? definition_in(definer, name, version)
						  : NULL;
		struct pms_module_hook *hook =
			symbol ? pms_module_hook_at(definer, symbol->st_value) : NULL;

		if (!hook || !hook->by_got)
			continue;
		import->function = function_of(definer, hook);
		if (value == import->function ||
		    (may_be_lazy && would_bind(importer, definer, name, version))) {
			import->hook = hook;
			return;
		}
	}
}

static void find_imports(const struct pms_module *importer, struct pms_imports *imports)
{
	const struct pms_dynamic *dynamic = &importer->object.dynamic;
	const Elf64_Rela *relocation;
	size_t position = 0;

	while ((relocation = pms_dynamic_next(dynamic, &position))) {
		uint32_t type = ELF64_R_TYPE(relocation->r_info);
		const uintptr_t *value =
			(const uintptr_t *)(importer->object.image.base + relocation->r_offset);
		struct pms_import import = {.address = relocation->r_offset,
					    .in_plt = position > dynamic->relocations[0].count};

		if (type == PMS_ARCH_RELOC_JUMP_SLOT || type == PMS_ARCH_RELOC_GLOB_DAT) {
			match_import(&import, importer, relocation, *value);
		} else if (type == PMS_ARCH_RELOC_IRELATIVE) {
			/* A module's calls to an IFUNC of its own. */
			struct pms_module_hook *hook =
				pms_module_hook_at(importer, relocation->r_addend);

			/* The entry may lead to the hook already. */
			import.function = *value;
			if (hook && hook->by_got && hook->is_ifunc &&
			    *value == function_of(importer, hook))
				import.hook = hook;
		}
		if (import.hook)
			imports->items[imports->count++] = import;
	}
}

/* Makes the import's hook ready to be entered through the GOT. False when no stub is left. */
static bool assign_stub(struct pms_import *import)
{
	struct pms_module_hook *hook = import->hook;

	import->probe = (uintptr_t)hook->probe;
	import->stub = pms_got_stub(&hook->got_stub, hook->probe);
	if (import->stub)
		hook->probe->resume = import->function;
	else
		hook->scope.record->reason = pms_process_add_text(
			"it cannot be patched, and the 4096 hooks that go through the GOT are used up");
	return import->stub;
}

/* A GOT entry that also supplies a pointer to the function has to keep its value. */
static bool needs_calls_patched(const struct pms_import *import)
{
	return import->called && import->address_taken;
}

static bool patch_calls(struct pms_module *importer, struct pms_imports *imports,
			struct pms_pool *scratch)
{
	bool needed = false;

	for (size_t i = 0; i < imports->count; i++)
		needed |= needs_calls_patched(&imports->items[i]);
	if (!needed || (importer->may_run && !pms_patches_are_deferred) || pms_code_forbidden())
		return false;
	for (size_t i = 0; i < imports->count; i++)
		if (needs_calls_patched(&imports->items[i]))
			assign_stub(&imports->items[i]);
	return pms_got_patch_calls(&importer->patches, imports, scratch);
}

static void redirect(struct pms_module *importer, struct pms_imports *imports,
		     struct pms_pool *scratch)
{
	bool calls_patched = patch_calls(importer, imports, scratch);

	for (size_t i = 0; i < imports->count; i++) {
		struct pms_import *import = &imports->items[i];
		struct pms_module_hook *hook = import->hook;

		if (!needs_calls_patched(import)) {
			if ((import->in_plt || import->called) && assign_stub(import) &&
			    pms_got_patch_entry(&importer->patches, import, scratch))
				pms_module_hook_confirm(hook, PMS_METHOD_GOT);
		} else if (calls_patched && import->stub) {
			pms_module_hook_confirm(hook, PMS_METHOD_GOT);
		} else {
			pms_note(
				"%s: calls from %s are not seen: that module also takes its address, and its code cannot be patched",
				pms_arena_text(&pms_arena, hook->scope.record->name),
				importer->names.name);
		}
	}
}

static bool any_got_hooks(void)
{
	for (const struct pms_module *module = pms_modules; module; module = module->next)
		if (module->got_count)
			return true;
	return false;
}

void pms_imports_bind(struct pms_module *importer, struct pms_pool *scratch)
{
	const struct pms_relocations *tables = importer->object.dynamic.relocations;
	struct pms_imports imports = {0};

	if (!any_got_hooks())
		return;
	imports.items = PMS_POOL_NEW(scratch, struct pms_import, tables[0].count + tables[1].count);
	if (imports.items)
		find_imports(importer, &imports);
	if (!imports.items || !pms_sort(imports.items, imports.count, sizeof(*imports.items))) {
		pms_warn("%s: its imported calls are not seen: out of memory; raise 'ulimit -v'",
			 importer->names.name);
		return;
	}
	pms_imports_find_uses(&imports, &importer->object.image, scratch);
	redirect(importer, &imports, scratch);
}
