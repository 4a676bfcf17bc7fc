#include "modules/lost.h"

#include <string.h>

#include "modules/module.h"
#include "rt/sys.h"
#include "segment/process.h"

#define REASON "its count is short: the program undid its patch, and later calls were not seen"

struct audit {
	uintptr_t readable; /* a page that is known to be */
	pms_ref reason;
	const struct pms_hook_record *example;
	size_t count;
};

/*
 * Only the original bytes show that calls were missed. A debugger's breakpoint, or another tool's
 * patch over ours, still leads to the stub.
 */
static bool is_undone(struct audit *audit, const struct pms_patch *patch)
{
	uintptr_t page = pms_round_down(patch->at, pms_page_size);

	if (patch->state != PMS_PATCH_APPLIED ||
	    (page != audit->readable && !pms_sys_readable(page)))
		return false;
	audit->readable = page;
	return memcmp((const void *)patch->at, patch->original, patch->size) == 0;
}

static void mark(struct audit *audit, const struct pms_probe *probe)
{
	struct pms_hook_record *record = probe->hook->scope.record;

	if (!record || probe->hook->removed ||
	    strcmp(pms_arena_text(&pms_arena, record->reason), REASON) == 0)
		return;
	if (!audit->count++) {
		audit->reason = pms_process_add_text(REASON);
		audit->example = record;
	}
	record->reason = audit->reason;
}

void pms_lost_patches_report(void)
{
	struct audit audit = {0};
	char others[64] = "";

	for (const struct pms_module *module = pms_modules; module; module = module->next)
		for (const struct pms_patch_set_member *member = module->patches.members; member;
		     member = member->next)
			if (is_undone(&audit, &member->patch))
				mark(&audit, (const struct pms_probe *)member->probe);
	if (audit.count > 1)
		pms_format(others, sizeof(others), ", as are those of %zu more functions",
			   audit.count - 1);
	if (audit.count)
		pms_warn(
			"%s: its count is short%s: the program discarded or replaced the patched code, as MADV_DONTNEED does, and later calls were not seen; turn that off for the run",
			pms_arena_text(&pms_arena, audit.example->name), others);
}
