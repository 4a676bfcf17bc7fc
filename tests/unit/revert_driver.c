/* Linked with the library's own objects, this lets a program revert and apply its hooks. */
#include <link.h>
#include <string.h>

#include "modules/module.h"
#include "revert.h"
#include "segment/process.h"

static struct pms_image program;
static struct pms_dynamic dynamic;
static struct pms_pool pool;
static uint8_t *pristine; /* a copy of the program's segments, indexed by address as in the file */

static int take_first_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	program = (struct pms_image){info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr, NULL, 0};
	return 1;
}

/* The priority puts this ahead of the library's constructor. */
__attribute__((constructor(101))) static void copy_program(void)
{
	uint64_t low, high;

	dl_iterate_phdr(take_first_module, NULL);
	pms_dynamic_read(&dynamic, &program);
	pms_image_extent(&program, &low, &high);
	pristine = pms_pool_take(&pool, high);
	for (size_t i = 0; i < program.segment_count; i++) {
		const Elf64_Phdr *segment = &program.segments[i];

		if (segment->p_type == PT_LOAD)
			memcpy(pristine + segment->p_vaddr,
			       (const void *)(program.base + segment->p_vaddr), segment->p_memsz);
	}
}

static bool is_pristine(uint64_t address, size_t size)
{
	return memcmp(pristine + address, (const void *)(program.base + address), size) == 0;
}

bool driver_code_is_pristine(void)
{
	for (size_t i = 0; i < program.segment_count; i++) {
		const Elf64_Phdr *segment = &program.segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    !is_pristine(segment->p_vaddr, segment->p_memsz))
			return false;
	}
	return true;
}

/* arm64's start files call these through the PLT, so the loader may fill them in after the copy. */
static bool is_bound_at_start(const char *name)
{
	return strcmp(name, "__libc_start_main") == 0 || strcmp(name, "__gmon_start__") == 0;
}

bool driver_got_is_pristine(void)
{
	const Elf64_Rela *relocation;

	for (size_t position = 0; (relocation = pms_dynamic_next(&dynamic, &position));) {
		uint32_t type = ELF64_R_TYPE(relocation->r_info);

		if (is_bound_at_start(pms_dynamic_name(&dynamic, relocation)))
			continue;
		if ((type == PMS_ARCH_RELOC_JUMP_SLOT || type == PMS_ARCH_RELOC_GLOB_DAT) &&
		    !is_pristine(relocation->r_offset, sizeof(uintptr_t)))
			return false;
	}
	return true;
}

static uintptr_t find_probe(const char *name)
{
	for (struct pms_module *module = pms_modules; module; module = module->next)
		for (size_t i = 0; i < module->hook_count; i++)
			if (strcmp(pms_arena_text(&pms_arena, module->hooks[i].scope.record->name),
				   name) == 0)
				return pms_module_hook_destination(&module->hooks[i]).probe;
	__builtin_trap();
}

int driver_set_hooked(const char *name, bool hooked)
{
	uintptr_t probe = name ? find_probe(name) : PMS_EVERY_PROBE;
	struct pms_transaction transaction;

	pms_transaction_begin(&transaction, hooked ? PMS_PATCH_APPLIED : PMS_PATCH_REVERTED, &pool);
	for (struct pms_module *module = pms_modules; module; module = module->next)
		for (struct pms_patch_set_member *member = module->patches.members; member;
		     member = member->next)
			if (!name || member->probe == probe)
				pms_transaction_add(&transaction, module->patches.image,
						    &member->patch);
	return pms_transaction_commit(&transaction);
}
