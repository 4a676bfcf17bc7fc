#include "unwind/stubs.h"

#include "rt/pool.h"

/* Entries are never unlinked, so the list can be searched without a lock. */
struct region {
	struct region *next;
	uintptr_t start; /* 0 while the entry is free; the members below change only then */
	size_t size, count;
	const struct pms_stub_origin *origins;
};

struct found {
	const struct pms_stub_places *places; /* NULL if the address is in no stub */
	uintptr_t stub, from;
};

static struct region *first;
static struct pms_pool pool;

static struct region *region_starting_at(uintptr_t start)
{
	struct region *region = first;

	while (region && region->start != start)
		region = region->next;
	return region;
}

bool pms_stubs_publish(uintptr_t start, size_t size, const struct pms_stub_origin *origins,
		       size_t count)
{
	struct region *region = region_starting_at(0);

	if (!region) {
		region = PMS_POOL_NEW(&pool, struct region, 1);
		if (!region)
			return false;
		region->next = first;
		pms_publish(&first, region);
	}
	region->origins = origins;
	region->count = count;
	pms_publish(&region->size, size);
	pms_publish(&region->start, start);
	return true;
}

void pms_stubs_withdraw(uintptr_t start)
{
	struct region *region = region_starting_at(start);

	if (region)
		pms_publish(&region->start, 0);
}

static struct found search(const struct region *region, size_t offset)
{
	const struct pms_stub_origin *origin = region->origins;
	uintptr_t stub;

	for (size_t count = region->count; count > 1; count -= count / 2)
		if (origin[count / 2].offset <= offset)
			origin += count / 2;
	stub = region->start + origin->offset;
	return (struct found){&origin->places, stub, stub + origin->distance};
}

static struct found find(uintptr_t pc)
{
	for (const struct region *region = pms_acquire(&first); region; region = region->next) {
		uintptr_t start = pms_acquire(&region->start);

		/*
		 * An entry that changes meanwhile is not that of the code that this thread is in.
		 */
		if (start && pms_within(pc, start, pms_acquire(&region->size)) &&
		    pms_load(&region->start) == start)
			return search(region, pc - start);
	}
	return (struct found){0};
}

uintptr_t pms_stubs_original(uintptr_t pc)
{
	struct found found = find(pc);

	/* From the end, because a nop is not copied, and so shares its place with what follows. */
	for (unsigned i = found.places ? found.places->count : 0; i--;)
		if (found.stub + found.places->at[i].copy == pc)
			return found.from + found.places->at[i].original;
	return 0;
}

uintptr_t pms_stubs_copy(uintptr_t pc, uintptr_t original)
{
	struct found found = find(pc);

	for (unsigned i = found.places ? found.places->count : 0; i--;)
		if (found.from + found.places->at[i].original == original)
			return found.stub + found.places->at[i].copy;
	return original;
}
