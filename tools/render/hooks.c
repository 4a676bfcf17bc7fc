/* 'pmshim report --hooks': how each function was hooked, or why it was not. */
#include "render/csv.h"
#include "render/json.h"
#include "render/page.h"
#include "tool.h"

enum { FIELDS = 4 };

static const char *const titles[FIELDS] = {"symbol", "module", "method", "reason"};

static const char *field_of(const struct hook *hook, size_t index)
{
	return (const char *[FIELDS]){hook->function->name, hook->function->module, hook->method,
				      hook->reason}[index];
}

static void print_hooks_grid(const struct view *view, const struct profile *profile)
{
	struct grid grid = {.row_count = HASH_COUNT(profile->hooks)};

	for (size_t i = 0; i < FIELDS; i++) {
		struct grid_column *column = grid_add_column(&grid, "", titles[i], true);
		size_t row = 0;

		TABLE_EACH(profile->hooks, hook)
			grid_set(column, row++, format_text("%s", field_of(hook, i)));
	}
	grid_print(&grid, view);
	grid_free(&grid);
}

void render_hooks(const struct view *view, const struct profile *profile)
{
	if (!profile->hooks)
		print_wrapped(view, format_text("No function was hooked."));
	else if (view->markup)
		print_hooks_grid(view, profile);
	else
		TABLE_EACH(profile->hooks, hook)
			print_wrapped(view,
				      format_text("%-10s  %s in %s%s%s", hook->method,
						  hook->function->name, hook->function->module,
						  *hook->reason ? ": " : "", hook->reason));
	print_notes(view, profile);
}

void render_hooks_csv(const struct view *view, const struct profile *profile)
{
	for (size_t i = 0; i < FIELDS; i++)
		fprintf(view->out, "%s%s", titles[i], i + 1 < FIELDS ? "," : "\r\n");
	TABLE_EACH(profile->hooks, hook) {
		for (size_t i = 0; i < FIELDS; i++) {
			csv_text(view->out, field_of(hook, i));
			fputs(i + 1 < FIELDS ? "," : "\r\n", view->out);
		}
	}
}

void render_hooks_json(const struct view *view, const struct profile *profile)
{
	struct json_object *top = checked(json_object_new_object());
	struct json_object *hooks = add_array(top, "hooks");

	TABLE_EACH(profile->hooks, hook) {
		struct json_object *object = add_object(hooks, NULL);

		for (size_t i = 0; i < FIELDS; i++)
			add_text(object, titles[i], field_of(hook, i));
	}
	print_json(view->out, top);
}
