/* libunwind finds a function's unwind rules through the sorted table in .eh_frame_hdr. A statically
 * linked program has none, so this makes one from .eh_frame. */
#pragma once

#include "elf/image.h"

/* As in .eh_frame_hdr, but relative to `base`. */
struct frame_entry {
	int32_t function, rules;
};

struct frame_index {
	uint64_t base; /* the address of .eh_frame */
	struct frame_entry *entries;
	size_t count;
};

/* Empty if the file has a table of its own. The caller frees `entries`. */
struct frame_index frame_index_make(const struct pms_image *file);
bool frame_index_covers(const struct frame_index *index, const struct pms_image *file,
			uint64_t address);
