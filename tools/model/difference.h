/* Subtracts an earlier snapshot's figures from a later one's. */
#pragma once

#include "model/figures.h"

/* As at a reset, a call that is running is left for the interval in which it ends. */
void figures_hold_back_open_calls(struct figures *figures);
/* Both must have had their open calls held back. No figure goes below zero. */
void figures_subtract(struct figures *from, const struct figures *earlier);
