/* Gets intervals of time from saved reports. */
#include "model/json_file.h"
#include "model/load.h"
#include "model/timeline.h"
#include "tool.h"

struct snapshot {
	char *path;
	struct document *document;
	uint64_t end_ns;
};

struct snapshots {
	struct snapshot *items;
	size_t count;
	bool has_timeline;
};

static bool read_snapshot(void *context, const char *path)
{
	struct snapshots *all = context;
	struct document *document = json_file_read(path);
	const struct json *root;

	if (!document)
		return false;
	root = document_root(document);
	all->has_timeline |= document_member(document, root, "timeline") != NULL;
	LENGTHEN(all->items, all->count, all->count + 1);
	all->items[all->count - 1] = (struct snapshot){
		format_text("%s", path), document,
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
	struct profile *intervals = NULL;
	struct profile whole = {0};
	size_t i = 0;

	while (i < all->count && load_json(&whole, all->items[i].document, all->items[i].path))
		i++;
	if (i == all->count) {
		intervals = whole.timeline;
		whole.timeline = NULL;
	}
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

		loaded = load_json(&report, all->items[i].document, all->items[i].path);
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
		free(all.items[i].path);
	}
	free(all.items);
	return intervals;
}
