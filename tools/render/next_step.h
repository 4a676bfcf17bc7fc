/* What to do after a first look: a command that measures the top functions exactly. */
#pragma once

#include "render/page.h"

/* Prints nothing for a profile without samples. */
void print_next_step(const struct page *page);
/* Up to `count` words, or to a NULL, each after a space and quoted for a shell. Allocated. */
char *quote_command(const char *const *words, size_t count);
/* Appends part of an item of PMSHIM_SYMBOLS, so that it matches only itself. */
void append_plain_item(char **items, const char *text, size_t length);
