/* Turns the paths on a command line into report files, each read once. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "model/load.h"
#include "tool.h"

struct file {
	uint64_t identity[2];
	UT_hash_handle hh;
};

struct walk {
	struct profile *profile;
	struct file *files;
};

static bool load_once(struct walk *walk, const char *path)
{
	struct file *file = checked(calloc(1, sizeof(*file))), *known = NULL;
	struct stat status;

	if (stat(path, &status) == 0) {
		file->identity[0] = status.st_dev;
		file->identity[1] = status.st_ino;
		HASH_FIND(hh, walk->files, file->identity, sizeof(file->identity), known);
	}
	if (known) {
		free(file);
		complain("%s: it is given twice, and is counted once", path);
		return true;
	}
	HASH_ADD(hh, walk->files, identity, sizeof(file->identity), file);
	return load_report(walk->profile, path);
}

static int is_report_name(const struct dirent *entry)
{
	return entry->d_type != DT_DIR && (fnmatch("*.json", entry->d_name, FNM_PERIOD) == 0 ||
					   fnmatch("*.json.gz", entry->d_name, FNM_PERIOD) == 0);
}

static bool load_path(struct walk *walk, const char *path)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_report_name, versionsort);
	bool loaded = count > 0;

	if (count < 0 && errno == ENOTDIR)
		return load_once(walk, path);
	if (count < 0) {
		complain("%s: %s; check the path", path, strerror(errno));
		return false;
	}
	if (count == 0)
		complain("%s: the directory holds no *.json or *.json.gz; check PMSHIM_OUTPUT",
			 path);
	for (int i = 0; i < count; i++) {
		char *file = format_text("%s/%s", path, entries[i]->d_name);

		loaded = loaded && load_once(walk, file);
		free(file);
		free(entries[i]);
	}
	free(entries);
	return loaded;
}

bool load_paths(struct profile *profile, char **paths, size_t count)
{
	struct walk walk = {.profile = profile};
	bool loaded = true;

	for (size_t i = 0; i < count && loaded; i++)
		loaded = load_path(&walk, paths[i]);
	FREE_TABLE(walk.files, (void)0);
	return loaded;
}
