/* Shows a watch on a whole terminal, with ncurses. */
#pragma once

#include "top/console.h"

/* Until the user quits. False, having done nothing, if the terminal cannot be drawn on. */
bool screen_run(struct console *console, uint64_t interval_ns);
