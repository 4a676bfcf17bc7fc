#include "patch/set.h"

#include <string.h>

#include "unwind/stubs.h"

bool pms_patches_are_deferred;

struct pms_patch_set_region {
	struct pms_patch_set_region *next;
	struct pms_region region;
};

struct pms_region *pms_patch_set_reserve(struct pms_patch_set *set, size_t size)
{
	struct pms_patch_set_region *node =
		PMS_POOL_NEW(&set->pool, struct pms_patch_set_region, 1);

	if (!node || !pms_code_reserve(&node->region, set->image, size))
		return NULL;
	node->next = set->regions;
	set->regions = node;
	return &node->region;
}

bool pms_patch_set_stage(struct pms_patch_set *set, enum pms_patch_kind kind,
			 const struct pms_edit *edit, uintptr_t probe)
{
	struct pms_patch_set_member *member =
		PMS_POOL_NEW(&set->pool, struct pms_patch_set_member, 1);

	if (!member)
		return false;
	pms_patch_init(&member->patch, kind, edit);
	if (kind == PMS_PATCH_CODE)
		pms_patch_set_read_original(set, edit->at, member->patch.original, edit->size);
	member->probe = probe;
	member->next = set->staged;
	set->staged = member;
	return true;
}

static bool is_deferred(const struct pms_patch *patch)
{
	return pms_patches_are_deferred && patch->kind == PMS_PATCH_CODE;
}

int pms_patch_set_apply_staged(struct pms_patch_set *set, struct pms_pool *scratch)
{
	struct pms_patch_set_member *member;
	struct pms_transaction transaction;
	int error;

	pms_transaction_begin(&transaction, PMS_PATCH_APPLIED, scratch);
	for (member = set->staged; member; member = member->next)
		if (!is_deferred(&member->patch))
			pms_transaction_add(&transaction, set->image, &member->patch);
	error = pms_transaction_commit(&transaction);

	while ((member = set->staged)) {
		set->staged = member->next;
		if (member->patch.state == PMS_PATCH_APPLIED || is_deferred(&member->patch)) {
			member->next = set->members;
			set->members = member;
		}
	}
	return error;
}

void pms_patch_set_drop_staged(struct pms_patch_set *set)
{
	set->staged = NULL;
}

const struct pms_patch *pms_patch_set_find_applied(const struct pms_patch_set *set, uintptr_t probe)
{
	for (const struct pms_patch_set_member *member = set->members; member;
	     member = member->next)
		if ((probe == PMS_EVERY_PROBE || member->probe == probe) &&
		    member->patch.state == PMS_PATCH_APPLIED)
			return &member->patch;
	return NULL;
}

static bool changes_code(const struct pms_patch *patch)
{
	return patch->kind == PMS_PATCH_CODE && patch->state == PMS_PATCH_APPLIED;
}

bool pms_patch_set_changes_code(const struct pms_patch_set *set)
{
	for (const struct pms_patch_set_member *member = set->members; member;
	     member = member->next)
		if (changes_code(&member->patch))
			return true;
	return false;
}

void pms_patch_set_read_original(const struct pms_patch_set *set, uintptr_t at, uint8_t *bytes,
				 size_t size)
{
	memcpy(bytes, (const void *)at, size);
	for (const struct pms_patch_set_member *member = set->members; member;
	     member = member->next)
		if (member->patch.at == at && changes_code(&member->patch))
			memcpy(bytes, member->patch.original, PMS_MIN(size, member->patch.size));
}

/* Whether the place holds another patch. */
static bool is_replaced(const struct pms_patch_set *set, const struct pms_patch_set_member *member)
{
	for (const struct pms_patch_set_member *other = set->members; other; other = other->next)
		if (other->patch.at == member->patch.at &&
		    memcmp((const void *)other->patch.at, other->patch.replacement,
			   other->patch.size) == 0)
			return true;
	return false;
}

void pms_patch_set_read_back(struct pms_patch_set *set)
{
	for (struct pms_patch_set_member *member = set->members; member; member = member->next) {
		struct pms_patch *patch = &member->patch;

		patch->state = memcmp((const void *)patch->at, patch->replacement, patch->size) == 0
				       ? PMS_PATCH_APPLIED
				       : PMS_PATCH_REVERTED;
		/* The loader may have bound a lazy entry since it was reverted. */
		if (patch->kind == PMS_PATCH_GOT_ENTRY && patch->state == PMS_PATCH_REVERTED &&
		    !is_replaced(set, member))
			memcpy(patch->original, (const void *)patch->at, patch->size);
	}
}

void pms_patch_set_release(struct pms_patch_set *set)
{
	struct pms_patch_set old = *set;

	/* Another thread may fork at any moment, and its child must not find unmapped memory here.
	 */
	*set = (struct pms_patch_set){.image = set->image};
	for (struct pms_patch_set_region *node = old.regions; node; node = node->next) {
		pms_stubs_withdraw((uintptr_t)node->region.start);
		pms_code_release(&node->region);
	}
	pms_pool_release(&old.pool);
}
