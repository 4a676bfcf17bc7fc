/* Sets libunwind up for another process, whose memory and registers the caller provides. */
#pragma once

#include <libunwind.h>

#include "rt/base.h"

/* The start of .eh_frame_hdr. */
struct eh_frame_header {
	uint32_t format, frames, count;
};

/* A sorted table of a module's functions, at addresses that the caller's accessor can read. */
struct unwind_table {
	uint64_t base; /* what the entries are relative to */
	uint64_t entries, count;
};

/* The caller sets find_proc_info, access_mem and access_reg. */
unw_addr_space_t remote_unwind_space(unw_accessors_t accessors);
/* The table that follows a header at `address`. False if it is not in the usual format. */
bool remote_unwind_table(const struct eh_frame_header *header, uint64_t address,
			 struct unwind_table *table);
/* Does the work of find_proc_info, whose arguments it takes. */
int remote_unwind_search(unw_addr_space_t space, unw_word_t ip, struct unwind_table table,
			 unw_proc_info_t *info, int needs_rules, void *data);
