/* Evaluates a scope's keys at an entry, to tell which row the call belongs in. Context: hot path.
 */
#pragma once

#include "segment/row.h"
#include "unwind/peek.h"

struct pms_keys {
	uint64_t key;	/* the value of a lone key, or else a hash of all parts */
	uint64_t items; /* what items= names, not yet narrowed to its type */
	uint8_t kind;	/* PMS_ROW_NULL or PMS_ROW_WILD if a load met such a pointer, or else 0 */
	uint8_t part_count, frame_count;
	bool has_name;
	struct pms_part parts[PMS_KEY_PARTS];
	const struct pms_part *frames;
	char name[PMS_KEY_NAME_MAX + sizeof(uint64_t)];
};

void pms_keys_read(struct pms_keys *keys, const struct pms_options *options,
		   const struct pms_regs *regs);
/* Makes the unhooked frames of a call path a part of the key. Borrows `frames`. */
void pms_keys_add_frames(struct pms_keys *keys, const struct pms_part *frames, unsigned count);
