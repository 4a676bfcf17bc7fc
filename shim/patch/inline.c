#include "patch/inline.h"

#include <errno.h>

#include "counters/valgrind.h"

#define STUB_ALIGNMENT 16
#define MOVED_MAX (PMS_ARCH_PATCH_MAX + 15) /* no instruction is longer than 15 bytes */

static const char out_of_memory[] = "there is no memory for its patch";
static const char not_writable[] = "the kernel would not make its code writable";

static unsigned relays_used;

const char *pms_inline_begin(struct pms_inline_group *group, struct pms_patch_set *set,
			     size_t count)
{
	*group = (struct pms_inline_group){
		.set = set,
		.stubs = pms_patch_set_reserve(set, count * PMS_ARCH_STUB_MAX),
		.origins = PMS_POOL_NEW(&set->pool, struct pms_stub_origin, count),
	};
	if (!group->origins)
		return out_of_memory;
	if (pms_valgrind_counts && group->stubs)
		pms_valgrind_request(PMS_COUNT_STUBS, (uintptr_t)group->stubs->start,
				     count * PMS_ARCH_STUB_MAX);
	return group->stubs ? NULL : "there is no room for stubs near its module";
}

const char *pms_inline_add(struct pms_inline_group *group, const struct pms_target *target,
			   struct pms_destination destination, uint16_t *relay,
			   struct pms_stub *stub)
{
	const struct pms_image *image = group->set->image;
	unsigned index = *relay ? *relay - 1U : relays_used;
	uint8_t *out = group->stubs->start + group->used;
	uint8_t code[MOVED_MAX];
	const char *problem;

	pms_patch_set_read_original(group->set, image->base + target->patch_at, code,
				    PMS_MIN(target->moved, sizeof(code)));
	*stub = (struct pms_stub){
		.code = code,
		.size = target->moved,
		.from = image->base + target->patch_at,
		.at = (uintptr_t)out,
		.probe = destination.probe,
		.trampoline = destination.trampoline,
		.relay_code = (uintptr_t)pms_arch_relay_code[index % PMS_RELAYS],
		.out = out,
	};
	problem = pms_arch_build_stub(stub);
	if (!problem && stub->relay.site && index == PMS_RELAYS)
		problem = "it begins with a call, and the table for those is full";
	if (!problem &&
	    !pms_patch_set_stage(group->set, PMS_PATCH_CODE, &stub->jump, destination.probe))
		problem = out_of_memory;
	if (!problem && pms_valgrind_counts)
		pms_valgrind_describe_stub(stub, image->base + target->address);
	stub->code = NULL;
	if (problem)
		return problem;
	if (stub->relay.site) {
		if (!*relay)
			*relay = ++relays_used;
		pms_relays[index] = stub->relay;
	}
	group->origins[group->count++] = pms_stub_origin_of(stub, group->used);
	group->used += pms_round_up(stub->length, STUB_ALIGNMENT);
	return NULL;
}

const char *pms_inline_commit(struct pms_inline_group *group, struct pms_pool *scratch)
{
	int error;

	if (!pms_code_seal(group->stubs, group->used)) {
		pms_patch_set_drop_staged(group->set);
		return not_writable;
	}
	if (!pms_stubs_publish((uintptr_t)group->stubs->start, group->used, group->origins,
			       group->count)) {
		pms_patch_set_drop_staged(group->set);
		return out_of_memory;
	}
	error = pms_patch_set_apply_staged(group->set, scratch);
	if (error == -ESTALE)
		return "its code changed while it was being hooked";
	return error ? not_writable : NULL;
}
