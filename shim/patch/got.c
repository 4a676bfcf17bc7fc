#include "patch/got.h"

#include <sys/mman.h>

#include "elf/cfi.h"
#include "modules/install.h"
#include "rt/sort.h"
#include "rt/sys.h"
#include "segment/process.h"

/* A GOT entry that leads to a hooked function. */
struct slot {
	uint64_t address;
	struct pms_module_hook *hook;
	uintptr_t function;
	bool in_plt; /* nothing but calls goes through it */
	bool called, taken;
};

struct call {
	struct call *next;
	uint64_t field;
	struct slot *slot;
};

struct binding {
	struct pms_module *importer;
	struct slot *slots;
	size_t count;
	struct call *calls;
	size_t call_count;
	struct pms_pool *scratch;
};

static unsigned stub_count;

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

/* Whether the loader would bind a lazy import here. Where scopes could differ, the answer is no. */
static bool would_bind(const struct pms_module *importer, const struct pms_module *definer,
		       const char *name, const char *version)
{
	for (const struct pms_module *other = pms_modules; other; other = other->next) {
		if (other == definer && importer->initial)
			return definer->initial;
		if (other != definer && definition_in(other, name, version))
			return false;
	}
	return definer->initial || definer->batch == importer->batch ||
	       pms_dynamic_needs(&importer->object.dynamic, definer->object.dynamic.soname);
}

static void match_import(struct slot *slot, const struct pms_module *importer,
			 const Elf64_Rela *relocation, uintptr_t value)
{
	const struct pms_object *object = &importer->object;
	const char *name = pms_dynamic_name(&object->dynamic, relocation);
	const char *version = pms_dynamic_version(&object->dynamic, &object->image,
						  ELF64_R_SYM(relocation->r_info));
	bool may_be_lazy =
		slot->in_plt && pms_within(value, importer->low, importer->high - importer->low);

	for (const struct pms_module *definer = pms_modules; definer; definer = definer->next) {
		const Elf64_Sym *symbol = definer->got_count && definer->relocated
						  ? definition_in(definer, name, version)
						  : NULL;
		struct pms_module_hook *hook =
			symbol ? pms_module_hook_at(definer, symbol->st_value) : NULL;

		if (!hook || !hook->by_got)
			continue;
		slot->function = function_of(definer, hook);
		if (value == slot->function ||
		    (may_be_lazy && would_bind(importer, definer, name, version))) {
			slot->hook = hook;
			return;
		}
	}
}

static void find_slots(struct binding *binding)
{
	const struct pms_module *importer = binding->importer;
	const struct pms_dynamic *dynamic = &importer->object.dynamic;
	const Elf64_Rela *relocation;
	size_t position = 0;

	while ((relocation = pms_dynamic_next(dynamic, &position))) {
		uint32_t type = ELF64_R_TYPE(relocation->r_info);
		const uintptr_t *value =
			(const uintptr_t *)(importer->object.image.base + relocation->r_offset);
		struct slot slot = {.address = relocation->r_offset,
				    .in_plt = position > dynamic->relocations[0].count};

		if (type == PMS_ARCH_RELOC_JUMP_SLOT || type == PMS_ARCH_RELOC_GLOB_DAT) {
			match_import(&slot, importer, relocation, *value);
		} else if (type == PMS_ARCH_RELOC_IRELATIVE) {
			/* A module's calls to an IFUNC of its own. */
			slot.hook = pms_module_hook_at(importer, relocation->r_addend);
			slot.function = *value;
			if (slot.hook && !(slot.hook->by_got && slot.hook->is_ifunc))
				slot.hook = NULL;
		}
		if (slot.hook)
			binding->slots[binding->count++] = slot;
	}
}

static void on_reference(void *context, uint64_t field, uint64_t to)
{
	struct binding *binding = context;
	const struct pms_image *image = &binding->importer->object.image;
	struct slot *slot =
		&binding->slots[pms_rank(binding->slots, binding->count, sizeof(*slot), to) - 1];
	uint64_t start = pms_image_segment_at(image, field)->p_vaddr, before, after;
	struct pms_bytes code = pms_image_code(image, start);
	struct call *call;

	if (slot->address != to || slot->in_plt)
		return;
	pms_cfi_neighbours(image, field, &before, &after);
	if (!pms_arch_reference_only_calls(code.data, field - start,
					   PMS_MIN(code.size, after - start)) ||
	    !(call = PMS_POOL_NEW(binding->scratch, struct call, 1))) {
		slot->taken = true;
		return;
	}
	slot->called = true;
	*call = (struct call){binding->calls, field, slot};
	binding->calls = call;
	binding->call_count++;
}

static void find_uses(struct binding *binding)
{
	const struct pms_image *image = &binding->importer->object.image;
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < binding->count; i++) {
		if (!binding->slots[i].in_plt) {
			low = PMS_MIN(low, binding->slots[i].address);
			high = binding->slots[i].address + 1;
		}
	}
	for (size_t i = 0; i < image->segment_count && low < high; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		struct pms_bytes code = pms_image_code(image, segment->p_vaddr);

		if (segment->p_type == PT_LOAD)
			pms_arch_find_references(&(struct pms_search){code.data, code.size,
								      segment->p_vaddr, low, high,
								      on_reference, binding});
	}
}

/* The address that stands for the hook, or 0 when the bank is used up. */
static uintptr_t stub_for(const struct slot *slot)
{
	struct pms_module_hook *hook = slot->hook;

	if (!hook->got_stub && stub_count == PMS_GOT_STUBS) {
		hook->hook.record->reason =
			pms_process_add_text("it cannot be patched, and the 4096 hooks that go "
					     "through the GOT are used up");
		return 0;
	}
	if (!hook->got_stub)
		hook->got_stub = ++stub_count;
	hook->hook.resume = slot->function;
	pms_publish(&pms_got_hooks[hook->got_stub - 1], &hook->hook);
	return (uintptr_t)pms_arch_got_stubs[hook->got_stub - 1];
}

/* The loader seals only the whole pages of the RELRO segment. */
static bool is_sealed(const struct pms_image *image, uint64_t address)
{
	const Elf64_Phdr *relro = pms_image_segment(image, PT_GNU_RELRO);

	return relro && address >= pms_round_down(relro->p_vaddr, pms_page_size) &&
	       address < pms_round_down(relro->p_vaddr + relro->p_memsz, pms_page_size);
}

static void rewrite_slot(struct pms_module *importer, const struct slot *slot)
{
	const struct pms_image *image = &importer->object.image;
	const Elf64_Phdr *segment = pms_image_segment_at(image, slot->address);
	uintptr_t at = image->base + slot->address, stub = stub_for(slot);
	bool sealed = is_sealed(image, slot->address);

	if (!stub || !segment || !(segment->p_flags & PF_W) ||
	    (sealed && pms_sys_protect(at, sizeof(stub), PROT_READ | PROT_WRITE) < 0))
		return;
	pms_publish((uintptr_t *)at, stub);
	if (sealed)
		pms_sys_protect(at, sizeof(stub), PROT_READ);
	importer->witness = (struct pms_patch){.at = at, .size = sizeof(importer->witness.bytes)};
	memcpy(importer->witness.bytes, &stub, importer->witness.size);
	pms_install_confirm(slot->hook, PMS_METHOD_GOT);
}

/* Gives the calls a second GOT, so that the first keeps the function's own address. */
static bool redirect_calls(const struct binding *binding)
{
	struct pms_patch *patches =
		PMS_POOL_NEW(binding->scratch, struct pms_patch, binding->call_count);
	struct pms_module *importer = binding->importer;
	const struct pms_image *image = &importer->object.image;
	size_t count = 0;

	if (!patches || importer->may_run || pms_code_forbidden() ||
	    !pms_code_reserve(&importer->pointers, image, binding->count * sizeof(uintptr_t)))
		return false;
	for (const struct call *call = binding->calls; call; call = call->next) {
		uintptr_t *pointer =
			(uintptr_t *)importer->pointers.start + (call->slot - binding->slots);

		if (call->slot->taken && (*pointer = stub_for(call->slot)))
			count += pms_arch_encode_reference(image->base + call->field,
							   (uintptr_t)pointer, &patches[count]);
	}
	pms_sys_protect((uintptr_t)importer->pointers.start, importer->pointers.size, PROT_READ);
	if (!count || !pms_code_patch(image, patches, count))
		return false;
	importer->witness = patches[0];
	return true;
}

static void rewrite(const struct binding *binding)
{
	bool needed = false, redirected;

	for (size_t i = 0; i < binding->count; i++)
		needed |= binding->slots[i].called && binding->slots[i].taken;
	redirected = needed && redirect_calls(binding);

	for (const struct slot *slot = binding->slots; slot < binding->slots + binding->count;
	     slot++) {
		if (slot->in_plt || (slot->called && !slot->taken))
			rewrite_slot(binding->importer, slot);
		else if (slot->called && redirected && slot->hook->got_stub)
			pms_install_confirm(slot->hook, PMS_METHOD_GOT);
		else if (slot->called)
			pms_note("%s: calls from %s are not seen: that module also takes its "
				 "address, and "
				 "its code cannot be patched",
				 pms_arena_text(&pms_arena, slot->hook->hook.record->name),
				 binding->importer->names.name);
	}
}

void pms_got_bind(struct pms_module *importer, struct pms_pool *scratch)
{
	const struct pms_relocations *tables = importer->object.dynamic.relocations;
	struct binding binding = {.importer = importer, .scratch = scratch};
	const struct pms_module *definer = pms_modules;

	while (definer && !definer->got_count)
		definer = definer->next;
	if (!definer)
		return;
	binding.slots = PMS_POOL_NEW(scratch, struct slot, tables[0].count + tables[1].count);
	if (binding.slots)
		find_slots(&binding);
	if (!binding.slots || !pms_sort(binding.slots, binding.count, sizeof(*binding.slots))) {
		pms_warn("%s: its imported calls are not seen: out of memory; raise 'ulimit -v'",
			 importer->names.name);
		return;
	}
	find_uses(&binding);
	rewrite(&binding);
}
