/* The summary that 'pmshim explore' ends with. */
#pragma once

#include "render/render.h"

/* The top functions and the hooked ones, where threads waited, and the next step. */
void render_first_look(const struct view *view, const struct profile *profile);
