/* The parts of a page that show the samples of 'pmshim explore'. */
#pragma once

#include "render/page.h"

/* The main table's columns for names, shares of the CPU and the calls of hooked functions. */
void add_sample_columns(struct page *page, const struct section *section, struct grid *grid);
/* These print nothing for a profile without samples. */
void print_waits(const struct page *page);
void print_sample_legend(const struct page *page);
