/* The input is an ELF file. All that the library does with a module is done, short of patching it.
 */
#include <stdlib.h>

#include "arch/arch.h"
#include "elf/names.h"
#include "fuzz.h"
#include "plan/plan.h"
#include "plan/select.h"

static void unexpected(const char *line)
{
	(void)line;
	abort();
}

static void look_up_imports(const struct pms_object *object)
{
	const struct pms_dynamic *dynamic = &object->dynamic;
	const Elf64_Rela *relocation;
	size_t position = 0;

	while (position < 64 && (relocation = pms_dynamic_next(dynamic, &position)))
		pms_dynamic_find(dynamic, &object->image, pms_dynamic_name(dynamic, relocation),
				 pms_dynamic_version(dynamic, &object->image,
						     ELF64_R_SYM(relocation->r_info)));
	pms_dynamic_needs(dynamic, dynamic->soname);
	pms_dynamic_imports(dynamic, "__gmon_start__");
}

static void build_stub(const struct pms_object *object, const struct pms_target *target)
{
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);
	uint8_t out[PMS_ARCH_STUB_MAX];

	pms_target_name(&name, target);
	if (pms_target_is_inline(target))
		pms_arch_build_stub(&(struct pms_stub){
			.code = pms_image_code(&object->image, target->patch_at).data,
			.size = target->moved,
			.from = target->patch_at,
			.at = 0x10000000,
			.out = out});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = unexpected};
	struct pms_object object = {0};
	struct pms_selectors selectors;
	struct pms_matcher matcher;
	struct pms_targets targets;

	if (!pms_image_of_file(&object.image, data, size))
		return 0;
	object.file = object.image;
	pms_dynamic_read(&object.dynamic, &object.image);
	pms_elf_is_loaded_as(&object.file, &object.image);
	pms_elf_section(&object.file, ".gnu_debuglink");
	look_up_imports(&object);

	pms_selectors_parse(&selectors, "*,ns::*,!send_reply,0x400,main/count", &parser);
	if (pms_matcher_init(&matcher, &selectors, &pool) &&
	    pms_matcher_select(&matcher, &object, &(struct pms_module_names){"a", "a", true, NULL},
			       &targets, &pool) &&
	    targets.count && pms_plan(&object, 0, &targets, &pool))
		for (size_t i = 0; i < targets.count; i++)
			build_stub(&object, &targets.items[i]);
	pms_pool_release(&object.pool);
	pms_pool_release(&pool);
	return 0;
}
