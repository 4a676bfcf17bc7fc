/* Gets intervals of time from saved reports. */
#include "model/json_file.h"
#include "model/load.h"
#include "model/overlap.h"
#include "model/timeline.h"
#include "tool.h"

struct snapshot {
	struct input input;
	struct document *document;
	uint64_t end_ns;
};

struct snapshots {
	struct snapshot *items;
	size_t count;
	bool has_timeline;
};

static bool has_timeline(const struct document *report)
{
	return document_member(report, document_root(report), "timeline");
}

static bool read_snapshot(void *context, const char *path)
{
	struct snapshots *all = context;
	struct document *document = json_file_read(path);
	const struct json *root;

	if (!document)
		return false;
	root = document_root(document);
	all->has_timeline |= has_timeline(document);
	LENGTHEN(all->items, all->count, all->count + 1);
	all->items[all->count - 1] = (struct snapshot){
		{.path = format_text("%s", path)},
		document,
		document_count(document, document_member(document, root, "started_ns")) +
			document_count(document, document_member(document, root, "duration_ns"))};
	return true;
}

static int by_end(const void *a, const void *b)
{
	return ASCENDING(((const struct snapshot *)a)->end_ns,
			 ((const struct snapshot *)b)->end_ns);
}

static struct profile *from_timelines(const struct snapshots *all)
{
	struct snapshot *end = all->items + all->count;
	struct profile whole = {0}, *intervals;
	struct overlaps overlaps = {0};
	bool loaded = true;

	for (struct snapshot *each = all->items; each < end && loaded; each++)
		loaded = !has_timeline(each->document) ||
			 overlaps_judge(&overlaps, &each->input, each->document);
	for (struct snapshot *each = all->items; each < end && loaded; each++)
		loaded = each->input.is_left_out ||
			 load_json(&whole, each->document, each->input.path);
	intervals = loaded ? whole.timeline : NULL;
	if (loaded)
		whole.timeline = NULL;
	overlaps_free(&overlaps);
	profile_free(&whole);
	return intervals;
}

static struct profile *from_snapshots(const struct snapshots *all)
{
	struct timeline timeline = {0};
	struct profile *intervals;
	bool loaded = true;

	qsort(all->items, all->count, sizeof(*all->items), by_end);
	for (size_t i = 0; i < all->count && loaded; i++) {
		struct profile report = {0};

		loaded = load_json(&report, all->items[i].document, all->items[i].input.path);
		if (loaded)
			timeline_add_snapshot(&timeline, &report);
		profile_free(&report);
	}
	intervals = timeline_finish(&timeline);
	if (!loaded)
		profile_delete(intervals);
	return loaded ? intervals : NULL;
}

struct profile *load_timeline(char **paths, size_t count)
{
	struct snapshots all = {0};
	struct profile *intervals = NULL;

	if (visit_paths(paths, count, read_snapshot, &all) && all.count)
		intervals = all.has_timeline ? from_timelines(&all) : from_snapshots(&all);
	for (size_t i = 0; i < all.count; i++) {
		document_free(all.items[i].document);
		free(all.items[i].input.path);
	}
	free(all.items);
	return intervals;
}
