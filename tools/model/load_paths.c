/* Turns the paths on a command line into report files, each counted once. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "model/json_file.h"
#include "model/load.h"
#include "model/overlap.h"
#include "model/pipeline.h"
#include "model/spread.h"
#include "model/traces.h"
#include "model/unlike.h"
#include "tool.h"

struct file {
	UT_hash_handle hh;
	uint64_t device, inode;

	struct input input;
};

struct walk {
	struct profile *profile;
	struct file *files;
	struct overlaps overlaps;
	struct input **queue;
	size_t queued;
	bool is_second_pass;
};

static bool is_destination(const struct profile *profile, const struct stat *status)
{
	struct stat output;

	return profile->destination && stat(profile->destination, &output) == 0 &&
	       output.st_dev == status->st_dev && output.st_ino == status->st_ino;
}

static bool add_file(struct walk *walk, const char *path, bool is_named)
{
	struct file model = {0}, *file;
	struct stat status;

	if (stat(path, &status) < 0) {
		complain("%s: %s; check the path", path, strerror(errno));
		return false;
	}
	if (!is_named && !S_ISREG(status.st_mode)) {
		complain("%s: it is not a plain file; move it out of the directory", path);
		return false;
	}
	if (is_destination(walk->profile, &status)) {
		complain("%s: it is both an input and the output; choose another path with -o",
			 path);
		return false;
	}
	model.device = status.st_dev;
	model.inode = status.st_ino;
	file = TABLE_GET(walk->files, model, inode);
	if (file->input.path)
		complain("%s: it is given twice, and is counted once", path);
	else
		file->input = (struct input){.path = format_text("%s", path),
					     .is_regular = S_ISREG(status.st_mode)};
	return true;
}

static int is_report_name(const struct dirent *entry)
{
	return entry->d_type != DT_DIR && (fnmatch("*.json", entry->d_name, FNM_PERIOD) == 0 ||
					   fnmatch("*.json.gz", entry->d_name, FNM_PERIOD) == 0);
}

static bool add_path(struct walk *walk, const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_report_name, versionsort);
	bool added = count > 0;

	if (count < 0 && errno == ENOTDIR)
		return add_file(walk, path, true);
	if (count < 0) {
		complain("%s: %s; check the path", path, strerror(errno));
		return false;
	}
	if (count == 0)
		complain("%s: the directory holds no *.json or *.json.gz; check PMSHIM_OUTPUT",
			 path);
	for (int i = 0; i < count; i++) {
		char *file = format_text("%s/%s", path, entries[i]->d_name);

		added = added && add_file(walk, file, false);
		free(file);
		free(entries[i]);
	}
	free(entries);
	return added;
}

/* Runs in parallel: parsing is half of the work of loading, and shares no state. */
static void *parse_ahead(void *context, size_t index)
{
	const struct input *input = ((struct walk *)context)->queue[index];

	return input->is_regular ? json_file_try(input->path) : NULL;
}

static void discard(void *report)
{
	document_free(report);
}

static struct document *read_or_complain(const struct walk *walk, const struct input *input)
{
	if (!walk->is_second_pass || input->is_regular)
		return json_file_read(input->path);
	complain("%s: reports overlap, and a pipe cannot be read again; save it to a file",
		 input->path);
	return NULL;
}

/* Loads the file before checking it for overlaps, so that damage is reported as damage. */
static bool load_input(void *context, size_t index, void *parsed)
{
	struct walk *walk = context;
	struct input *input = walk->queue[index];
	struct document *report;
	bool loaded;

	show_progress("reports", index, walk->queued);
	report = parsed ? parsed : read_or_complain(walk, input);
	loaded = report && load_json(walk->profile, report, input->path) &&
		 (walk->is_second_pass || overlaps_judge(&walk->overlaps, input, report));
	if (!parsed)
		discard(report);
	return loaded;
}

static bool load_files(struct walk *walk)
{
	bool loaded;

	walk->queue = checked(calloc(HASH_COUNT(walk->files) + 1, sizeof(void *)));
	walk->queued = 0;
	TABLE_EACH(walk->files, file)
		if (!file->input.is_left_out)
			walk->queue[walk->queued++] = &file->input;
	loaded = pipeline_run(
		&(struct pipeline){walk->queued, walk, parse_ahead, load_input, discard});
	end_progress();
	free(walk->queue);
	return loaded;
}

bool visit_paths(char **paths, size_t count, bool (*visit)(void *context, const char *path),
		 void *context)
{
	struct walk walk = {.profile = &(struct profile){0}};
	bool good = true;

	for (size_t i = 0; i < count && good; i++)
		good = add_path(&walk, paths[i]);
	TABLE_EACH(walk.files, file)
		good = good && visit(context, file->input.path);
	FREE_TABLE(walk.files, free(element->input.path));
	return good;
}

bool load_paths(struct profile *profile, char **paths, size_t count)
{
	struct walk walk = {.profile = profile};
	bool loaded = true;

	for (size_t i = 0; i < count && loaded; i++)
		loaded = add_path(&walk, paths[i]);
	loaded = loaded && load_files(&walk);
	/* A file cannot be subtracted from a maximum, so start again without those left out. */
	if (loaded && walk.overlaps.left_some_out) {
		profile_free(profile);
		walk.is_second_pass = true;
		loaded = load_files(&walk);
	}
	if (loaded && profile->process_count > 1)
		spread_finish(profile);
	profile->has_series = loaded && HASH_COUNT(walk.files) > 1 &&
			      strcmp(profile->longest->ending, "snapshot") == 0;
	if (loaded) {
		traces_label(profile);
		warn_of_unlike_runs(profile);
	}
	overlaps_free(&walk.overlaps);
	FREE_TABLE(walk.files, free(element->input.path));
	return loaded;
}
