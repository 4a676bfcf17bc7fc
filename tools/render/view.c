/* Fits a view to the terminal. */
#include <sys/ioctl.h>

#include "render/render.h"

struct view view_for(FILE *out)
{
	const char *columns = getenv("COLUMNS");
	long wanted = columns ? strtol(columns, NULL, 10) : 0;
	struct winsize size = {0};

	if (wanted <= 0 && ioctl(fileno(out), TIOCGWINSZ, &size) == 0)
		wanted = size.ws_col;
	return (struct view){.out = out,
			     .width = wanted > 0 ? (size_t)PMS_MAX(wanted, VIEW_NARROWEST)
						 : SIZE_MAX,
			     .row_limit = SIZE_MAX,
			     .with_notes = true};
}

void view_open(struct view *view, FILE *out)
{
	struct view usual = view_for(out);

	view->out = out;
	view->width = usual.width;
	view->with_notes = usual.with_notes;
}
