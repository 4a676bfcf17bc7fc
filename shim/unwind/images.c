#include "unwind/images.h"

static struct pms_listed_image *first, vdso;

void pms_images_publish(struct pms_listed_image *entry, const struct pms_image *image)
{
	bool is_linked = entry->version != 0;
	uint64_t low, high;

	pms_image_extent(image, &low, &high);
	/* Release stores: a reader that sees any of them also sees that the version changed. */
	pms_publish(&entry->low, image->base + low);
	pms_publish(&entry->high, image->base + high);
	pms_publish(&entry->base, image->base);
	pms_publish(&entry->segments, image->segments);
	pms_publish(&entry->segment_count, image->segment_count);
	pms_publish(&entry->version, entry->version + 1);
	if (!is_linked) {
		entry->next = first;
		pms_publish(&first, entry);
	}
}

void pms_images_withdraw(struct pms_listed_image *entry)
{
	pms_publish(&entry->version, entry->version + 1);
}

void pms_images_publish_vdso(const struct pms_image *image)
{
	if (!vdso.version)
		pms_images_publish(&vdso, image);
}

bool pms_images_is_vdso(const struct pms_image *image)
{
	return image->segments == pms_load(&vdso.segments);
}

bool pms_images_find(uintptr_t address, struct pms_image *image)
{
	for (const struct pms_listed_image *entry = pms_acquire(&first); entry;
	     entry = entry->next) {
		uint64_t version = pms_acquire(&entry->version);

		if (version % 2 == 0 || address < pms_acquire(&entry->low) ||
		    address >= pms_acquire(&entry->high))
			continue;
		*image = (struct pms_image){.segments = pms_acquire(&entry->segments),
					    .segment_count = pms_acquire(&entry->segment_count),
					    .base = pms_acquire(&entry->base)};
		/*
		 * If the entry changed, do not retry: a module that was just loaded or unloaded has
		 * no frame on our stack.
		 */
		if (pms_load(&entry->version) != version)
			continue;
		/*
		 * The kernel may put other mappings between the segments of a module that it loads.
		 */
		if (pms_image_segment_at(image, address - image->base))
			return true;
	}
	return false;
}
