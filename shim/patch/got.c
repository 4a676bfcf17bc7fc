#include "patch/got.h"

#include <string.h>
#include <sys/mman.h>

#include "rt/sys.h"

static unsigned stubs_used;

uintptr_t pms_got_stub(uint16_t *number, struct pms_probe *probe)
{
	if (!*number && stubs_used == PMS_GOT_STUBS)
		return 0;
	if (!*number)
		*number = ++stubs_used;
	return pms_probe_got_stub(probe, *number - 1);
}

bool pms_got_patch_entry(struct pms_patch_set *set, const struct pms_import *import,
			 struct pms_pool *scratch)
{
	const Elf64_Phdr *segment = pms_image_segment_at(set->image, import->address);
	struct pms_edit edit = {.at = set->image->base + import->address,
				.size = sizeof(import->stub)};

	memcpy(edit.bytes, &import->stub, sizeof(import->stub));
	return segment && segment->p_flags & PF_W &&
	       pms_patch_set_stage(set, PMS_PATCH_GOT_ENTRY, &edit, import->probe) &&
	       pms_patch_set_apply_staged(set, scratch) == 0;
}

/* Fills in `table`, which has a place for each import. False if there is nothing to apply. */
static bool stage_calls(struct pms_patch_set *set, const struct pms_imports *imports,
			uintptr_t *table)
{
	bool any = false;

	for (const struct pms_import_call *call = imports->calls; call; call = call->next) {
		const struct pms_import *import = call->import;
		uintptr_t *entry = &table[import - imports->items];
		struct pms_edit edit;

		if (!import->address_taken || !import->stub ||
		    !pms_arch_encode_reference(set->image->base + call->field, (uintptr_t)entry,
					       &edit))
			continue;
		*entry = import->stub;
		if (!pms_patch_set_stage(set, PMS_PATCH_CODE, &edit, import->probe))
			return false;
		any = true;
	}
	return any;
}

bool pms_got_patch_calls(struct pms_patch_set *set, const struct pms_imports *imports,
			 struct pms_pool *scratch)
{
	struct pms_region *table = pms_patch_set_reserve(set, imports->count * sizeof(uintptr_t));

	if (table && stage_calls(set, imports, (uintptr_t *)table->start) &&
	    pms_sys_protect((uintptr_t)table->start, table->size, PROT_READ) == 0)
		return pms_patch_set_apply_staged(set, scratch) == 0;
	pms_patch_set_drop_staged(set);
	return false;
}
