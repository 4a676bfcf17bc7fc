#include "plan/imports.h"

#include "arch/arch.h"
#include "elf/cfi.h"
#include "rt/sort.h"

struct search_context {
	struct pms_imports *imports;
	const struct pms_image *image;
	struct pms_pool *scratch;
};

static bool only_calls(const struct pms_image *image, uint64_t field)
{
	uint64_t start = pms_image_segment_at(image, field)->p_vaddr, function, next_function;
	struct pms_bytes code = pms_image_code(image, start);

	pms_cfi_neighbours(image, field, &function, &next_function);
	return pms_arch_reference_only_calls(code.data, field - start,
					     PMS_MIN(code.size, next_function - start));
}

static void on_reference(void *data, uint64_t field, uint64_t to)
{
	const struct search_context *context = data;
	struct pms_imports *imports = context->imports;
	struct pms_import *import =
		&imports->items[pms_rank(imports->items, imports->count, sizeof(*import), to) - 1];
	struct pms_import_call *call;

	if (import->address != to || import->in_plt)
		return;
	if (!only_calls(context->image, field) ||
	    !(call = PMS_POOL_NEW(context->scratch, struct pms_import_call, 1))) {
		import->address_taken = true;
		return;
	}
	import->called = true;
	*call = (struct pms_import_call){imports->calls, field, import};
	imports->calls = call;
}

void pms_imports_find_uses(struct pms_imports *imports, const struct pms_image *image,
			   struct pms_pool *scratch)
{
	struct search_context context = {imports, image, scratch};
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < imports->count; i++) {
		if (!imports->items[i].in_plt) {
			low = PMS_MIN(low, imports->items[i].address);
			high = imports->items[i].address + 1;
		}
	}
	for (size_t i = 0; i < image->segment_count && low < high; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		struct pms_bytes code = pms_image_code(image, segment->p_vaddr);

		if (segment->p_type == PT_LOAD)
			pms_arch_find_references(&(struct pms_search){code.data, code.size,
								      segment->p_vaddr, low, high,
								      on_reference, &context});
	}
}
