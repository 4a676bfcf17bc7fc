/*
 * Evaluates a scope's keys at an entry, to tell which row the call belongs in. Context: hot path.
 */
#pragma once

#include "segment/row.h"
#include "stats/evaluate.h"
#include "stats/key_text.h"

struct pms_keys {
	uint64_t key; /* the value of a lone key, or else a hash of all parts */
	/* The value of items=. If that needs the result, the address of its pms_entry_values. */
	uint64_t items;
	uint8_t kind; /* PMS_ROW_NULL or PMS_ROW_WILD if a load met such a pointer, or else 0 */
	uint8_t part_count, frame_count;
	struct pms_key_text name, label;
	struct pms_part parts[PMS_KEY_PARTS];
	const struct pms_part *frames;
};

/* `kept` is for items that end at the return, and may be NULL. */
void pms_keys_read(struct pms_keys *keys, const struct pms_options *options,
		   const struct pms_regs *regs, struct pms_entry_values *kept);
/* For a new row. A key whose label is empty or cannot be read is shown as a number. */
void pms_keys_read_label(struct pms_keys *keys, const struct pms_options *options,
			 const struct pms_regs *regs);
/* Makes the unhooked frames of a call path a part of the key. Borrows `frames`. */
void pms_keys_add_frames(struct pms_keys *keys, const struct pms_part *frames, unsigned count);
/* Leaves only `items` and `kind`. */
void pms_keys_clear(struct pms_keys *keys);
