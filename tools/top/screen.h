/* The full-screen display of 'pmshim top', drawn with ncurses. */
#pragma once

#include "top/console.h"

/* Runs until the user quits. Returns false, having done nothing, if the terminal is unusable. */
bool screen_run(struct console *console, uint64_t interval_ns);
