/* What an entry's keys come to, and so which of its hook's rows it belongs in. Context: hot path.
 */
#pragma once

#include "thread/thread.h"
#include "unwind/peek.h"

struct pms_keys {
	uint64_t key;	/* the value of a lone key, or else a hash */
	uint64_t items; /* what items= names, not yet narrowed */
	uint8_t kind;	/* PMS_ROW_NULL, PMS_ROW_WILD or 0 */
	uint8_t part_count, frame_count;
	bool has_name;
	struct pms_part parts[PMS_KEY_PARTS];
	const struct pms_part *frames;
	char name[PMS_KEY_NAME_MAX + sizeof(uint64_t)];
};

void pms_keys_read(struct pms_keys *label, const struct pms_hook *hook,
		   const struct pms_regs *regs);
void pms_keys_add_frames(struct pms_keys *label, const struct pms_part *frames, unsigned count);
