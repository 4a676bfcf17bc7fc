/* The input is a report file, which is loaded, shown in a view, exported, compared and merged. */
#include <unistd.h>

#include "export/exporters.h"
#include "fuzz.h"
#include "model/load.h"
#include "model/save.h"
#include "render/changes.h"
#include "render/slow.h"

static void show(FILE *sink, const struct profile *profile, size_t choice)
{
	struct view view = {.out = sink, .row_limit = 3, .with_notes = true, .focus_name = "hash"};

	view.width = 20 + choice % 101;
	view.markup = choice % 7 ? MARKUP_NONE : MARKUP_MARKDOWN;
	view.query.by = choice % 5;
	view.focus = choice % 3 || view.query.by == BY_MODULE ? FOCUS_NONE : choice % 4;
	render_summary(&view, profile);
	render_hooks(&view, profile);
	render_rows_csv(&view, profile);
	render_hooks_csv(&view, profile);
	render_rows_json(&view, profile);
	render_slow(&view, profile);
	render_slow_csv(&view, profile);
	render_slow_json(&view, profile);
	view.query.by = BY_TIME;
	view.focus = FOCUS_NONE;
	view.with_rates = true;
	if (profile->timeline)
		render_rows(&view, profile->timeline);
}

static void export(FILE *sink, const struct profile *profile, size_t choice)
{
	struct export_context context;
	size_t count = 1;

	while (exporter_at(count))
		count++;
	export_begin(&context, profile, (struct query){0});
	context.out = sink;
	exporter_at(choice % count)->write(&context);
	export_end(&context);
}

/* Whatever was loaded must load again once it is saved. */
static void merge_and_compare(FILE *sink, struct profile *profile)
{
	struct view view = {.out = sink, .width = 80, .row_limit = 3};
	struct comparison comparison;
	struct profile again = {0};
	FILE *file = tmpfile();

	if (!file || save_profile(profile, fileno(file)) < 0 || lseek(fileno(file), 0, SEEK_SET) ||
	    !load_descriptor(&again, fileno(file), "saved"))
		abort();
	comparison_make(&comparison, profile, &again, false);
	render_changes(&view, &comparison);
	comparison_free(&comparison);
	profile_free(&again);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *input = fopen("input.json", "w"), *sink = fopen("/dev/null", "w");
	struct profile profile = {0};

	if (!input || !sink)
		abort();
	fwrite(data, 1, size, input);
	fclose(input);
	if (load_paths(&profile, (char *[]){"input.json"}, 1)) {
		show(sink, &profile, size);
		export(sink, &profile, size / 5);
		merge_and_compare(sink, &profile);
	}
	profile_free(&profile);
	fclose(sink);
	return 0;
}
