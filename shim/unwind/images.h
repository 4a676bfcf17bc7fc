/*
 * The loaded modules, in a list that a stack walk can search without a lock. Entries are never
 * unlinked: an unloaded module's is only marked, and is used again if that module comes back.
 */
#pragma once

#include "elf/image.h"

/* Starts as all zeros, and must never be freed once it is published. Its members are private. */
struct pms_listed_image {
	struct pms_listed_image *next;
	/* Odd while the module is loaded. The members below change only while it is even. */
	uint64_t version;
	uintptr_t low, high, base;
	const Elf64_Phdr *segments;
	size_t segment_count;
};

/*
 * Context: setup, one thread at a time. For each entry, calls of these two must alternate, starting
 * with the first.
 */
void pms_images_publish(struct pms_listed_image *entry, const struct pms_image *image);
void pms_images_withdraw(struct pms_listed_image *entry);
/* The kernel's own module. Calls after the first do nothing. */
void pms_images_publish_vdso(const struct pms_image *image);

/*
 * Context: any. Copies out the image that holds `address`; false if there is none. The copy can be
 * read while that module stays loaded, as one does that has a frame on the caller's stack.
 */
bool pms_images_find(uintptr_t address, struct pms_image *image);
bool pms_images_is_vdso(const struct pms_image *image);
