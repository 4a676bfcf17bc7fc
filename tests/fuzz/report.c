/* The input is a report file, which is loaded and shown in every view. */
#include "fuzz.h"
#include "model/load.h"
#include "render/render.h"

static void show(FILE *sink, bool by_thread, size_t width)
{
	struct profile profile = {.by_thread = by_thread};
	struct view view = {sink, width, 3, true};

	if (load_report(&profile, "input.json")) {
		profile_sort(&profile);
		render_summary(&view, &profile);
		render_hooks(&view, &profile);
		render_rows_csv(sink, &profile);
		render_hooks_csv(sink, &profile);
	}
	profile_free(&profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *input = fopen("input.json", "w"), *sink = fopen("/dev/null", "w");

	if (!input || !sink)
		abort();
	fwrite(data, 1, size, input);
	fclose(input);
	show(sink, size % 2, 20 + size % 100);
	fclose(sink);
	return 0;
}
