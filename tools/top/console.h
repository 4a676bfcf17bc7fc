/* The state of the interactive display of 'pmshim top', and the keys that change it. */
#pragma once

#include <wchar.h>

#include "render/render.h"
#include "top/watch.h"

#define CONSOLE_TYPED_MAX 256
#define CONSOLE_ESCAPE 27

struct console {
	struct watch *watch;
	struct frame *frame; /* the one on the screen, which the console owns */
	struct view view;
	char sort[CONSOLE_TYPED_MAX * 4], filter[CONSOLE_TYPED_MAX * 4];
	const struct prompt *prompt; /* while a line is being typed */
	wchar_t typed[CONSOLE_TYPED_MAX];
	size_t choice; /* the next that Tab offers */
	bool is_paused, shows_help, shows_all, is_done;
	bool has_sent_command; /* so the interval must be restarted */
};

extern const char console_help[];

/* Handles one key. Errors go through complain(). */
void console_press(struct console *console, wchar_t key);
/* The prompt and what has been typed, or else the main keys. Allocated, and printable. */
char *console_footer(const struct console *console);
