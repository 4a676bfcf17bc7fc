/* Reasons why a line's self time may not be the work of its function. Findings check them first. */
#pragma once

#include "model/rollup.h"

/* Whether it is main or the like, whose self time is all that no other hook covers. */
bool line_is_entry_point(const struct line *line);
/* Whether it is a function of the C or C++ library that waits. */
bool line_is_known_to_block(const struct line *line);
/* Whether it is known to block, or the figures show that it mostly left the CPU. */
bool line_mostly_waits(const struct rollup *rollup, const struct line *line);
/* The function with the most untimed calls that may have run inside the line's, or NULL. */
const struct line *line_untimed_callee(const struct rollup *rollup, const struct section *section,
				       const struct line *line);
/* Whether its items are too many for any function to handle in its time. */
bool line_items_look_like_pointers(const struct rollup *rollup, const struct line *line);
