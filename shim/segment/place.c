#include "segment/place.h"

#include <stdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "config/template.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define PLAIN_SUFFIXES 9
#define MOST_SUFFIXES 100000
#define LOCK_TRIES 200

/* The tool does not trust a process, so a name from one may not lead to another directory. */
static const char *file_name(const char *text)
{
	return strcmp(pms_base_name(text), "..") == 0 ? "_" : pms_base_name(text);
}

struct pms_author pms_place_author(const struct pms_arena *arena)
{
	const struct pms_header *header = pms_arena_header(arena);

	return (struct pms_author){
		{(uint32_t)header->pid, header->run, header->origin_ns, (uint32_t)header->parent},
		pms_arena_text(arena, header->program),
		pms_arena_text(arena, header->host),
		pms_arena_text(arena, header->rank)};
}

void pms_place_choose(struct pms_place *place, const char *form, const struct pms_author *author)
{
	struct pms_text path = PMS_TEXT(place->wanted);
	char pid[24];

	place->owner = author->owner;
	place->earliest_start = place->latest_start = place->owner.run;
	place->has_pid = pms_template_has(form, strlen(form), "p");
	place->makes_directory =
		place->owner.run && pms_template_has(form, pms_base_name(form) - form, "peh");
	pms_format(pid, sizeof(pid), "%lu", place->owner.pid);
	pms_template_expand(&path, form,
			    &(struct pms_template_values){pid, file_name(author->program),
							  file_name(author->host)},
			    false);
}

bool pms_place_is_stream(const char *path)
{
	struct stat status;

	if (pms_starts_with(path, "/dev/std") || pms_starts_with(path, "/dev/fd/") ||
	    pms_starts_with(path, "/proc/self/fd/"))
		return true;
	return pms_file_stat(path, AT_SYMLINK_NOFOLLOW, &status) == 0 &&
	       (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static int directory_length(const char *path)
{
	return (int)(pms_base_name(path) - path);
}

int pms_place_check(const char *path)
{
	char directory[PMS_PATH_MAX];

	pms_format(directory, sizeof(directory), "%.*s", directory_length(path), path);
	return (int)pms_sys(SYS_faccessat, AT_FDCWD, directory, W_OK | X_OK);
}

struct pms_place_view pms_place_view(const char *path)
{
	char directory[PMS_PATH_MAX];
	struct stat status, root;

	pms_format(directory, sizeof(directory), "%.*s", directory_length(path), path);
	pms_file_stat(directory, 0, &status);
	pms_file_stat("/", 0, &root);
	return (struct pms_place_view){status.st_dev, status.st_ino, root.st_ino};
}

/* A directory may have been removed and made again, which is no move. */
bool pms_place_has_moved(const char *path, const struct pms_place_view *before)
{
	struct pms_place_view now = pms_place_view(path);

	return before->device && now.device &&
	       (now.device != before->device ||
		(now.inode != before->inode && now.root != before->root));
}

int pms_place_make_directory(const char *path)
{
	char directory[PMS_PATH_MAX];
	struct stat status;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		long error;

		pms_format(directory, sizeof(directory), "%.*s", (int)(slash - path), path);
		error = pms_sys(SYS_mkdirat, AT_FDCWD, directory, 0777);
		if (error && pms_file_stat(directory, 0, &status) < 0)
			return (int)error;
	}
	return 0;
}

int pms_place_create_temporary(const struct pms_place *place, char *temporary)
{
	if (!pms_format(temporary, PMS_PATH_MAX, "%.*s.pmshim.%lu.%lx.tmp",
			directory_length(place->wanted), place->wanted, place->owner.pid,
			place->owner.origin_ns))
		return -ENAMETOOLONG;
	if (!pms_seccomp_allows(SYS_unlinkat, AT_FDCWD, 1))
		return -EPERM;
	if (place->makes_directory)
		pms_place_make_directory(place->wanted);
	pms_sys(SYS_unlinkat, AT_FDCWD, temporary, 0);
	return pms_file_open(temporary, O_WRONLY | O_CREAT | O_EXCL);
}

void pms_place_stamp(int fd)
{
	struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};

	if (pms_sys(SYS_clock_gettime, CLOCK_REALTIME, &times[1]) == 0)
		pms_sys(SYS_utimensat, fd, 0, times, 0);
}

static int replace(const char *temporary, const char *path)
{
	return (int)pms_sys(SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, path);
}

static int rename_if_free(const char *from, const char *to)
{
	long error = pms_sys(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
	struct stat status;

	if (error != -EINVAL && error != -ENOSYS && error != -EPERM)
		return (int)error;
	/*
	 * NFS lacks RENAME_NOREPLACE, but link() is atomic there. Some file systems have neither.
	 */
	error = pms_sys(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
	if (!error)
		pms_sys(SYS_unlinkat, AT_FDCWD, from, 0);
	else if (error != -EEXIST)
		error = pms_file_stat(to, AT_SYMLINK_NOFOLLOW, &status) ? replace(from, to)
									: -EEXIST;
	return (int)error;
}

bool pms_place_is_older(const struct pms_place *place, const char *path)
{
	struct pms_report_owner owner;
	struct stat status;
	uint64_t written;

	if (pms_file_stat(path, AT_SYMLINK_NOFOLLOW, &status) < 0 || S_ISDIR(status.st_mode))
		return false;
	written = status.st_mtim.tv_sec * PMS_NS_PER_SECOND + status.st_mtim.tv_nsec;
	/* Some file systems round times down to one or two seconds. */
	if (!status.st_mtim.tv_nsec)
		written += 2 * PMS_NS_PER_SECOND;
	if (written >= place->latest_start)
		return false;
	owner = pms_report_owner(path);
	if (place->owner.run)
		return owner.run != place->owner.run;
	/* If the times are too close to tell, a file with our pid is ours, from before an exec. */
	return written < place->earliest_start || owner.pid != place->owner.pid;
}

/*
 * Renames a report of an earlier run to .old. The lock stops a second process from also renaming
 * the new report that the first has just put in its place.
 */
static void move_aside_if_older(const struct pms_place *place, const char *path)
{
	char old[PMS_PATH_MAX];
	int fd;

	if (!pms_place_is_older(place, path) || !pms_format(old, sizeof(old), "%s.old", path))
		return;
	fd = pms_file_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	for (int tries = 0;
	     tries < LOCK_TRIES && pms_sys(SYS_flock, fd, LOCK_EX | LOCK_NB) == -EAGAIN; tries++)
		pms_sys_sleep_us(500);
	if (pms_place_is_older(place, path))
		replace(path, old);
	pms_file_close(fd);
}

/* The wanted path for 0, and else that path with the number in it. */
static bool spell_candidate(const struct pms_place *place, char *candidate, unsigned number)
{
	struct pms_text text = pms_text_over(candidate, PMS_PATH_MAX);
	const char *wanted = place->wanted;
	size_t stem = strlen(wanted);

	if (stem >= strlen(".json") && strcmp(wanted + stem - strlen(".json"), ".json") == 0)
		stem -= strlen(".json");
	pms_text_put(&text, wanted, stem);
	/* Add the pid, so that a thousand processes do not each try a thousand names. */
	if (number > PLAIN_SUFFIXES && !place->has_pid)
		pms_text_add(&text, ".%lu.%u", place->owner.pid, number - PLAIN_SUFFIXES);
	else if (number)
		pms_text_add(&text, ".%u", number);
	pms_text_add(&text, "%s", number && place->has_pid ? ".json" : wanted + stem);
	return !text.cut;
}

/* Pids repeat, in containers always. The file of the process that had this one takes a number. */
static int take_name(const struct pms_place *place, const char *temporary, char *candidate)
{
	int error = rename_if_free(temporary, place->wanted);

	for (unsigned number = 1; number < MOST_SUFFIXES && error == -EEXIST; number++) {
		struct stat status;

		if (!spell_candidate(place, candidate, number))
			return -ENAMETOOLONG;
		if (pms_file_stat(place->wanted, AT_SYMLINK_NOFOLLOW, &status) == 0 &&
		    S_ISDIR(status.st_mode))
			return -EISDIR;
		error = rename_if_free(place->wanted, candidate);
		if (!error || error == -ENOENT)
			error = rename_if_free(temporary, place->wanted);
		/* In a sticky directory, another user's file cannot be moved. */
		else if (error != -EEXIST && (error = rename_if_free(temporary, candidate)) == 0)
			return 0;
	}
	spell_candidate(place, candidate, 0);
	return error;
}

static int take_free_name(const struct pms_place *place, const char *temporary, char *candidate)
{
	int error = -EEXIST;

	for (unsigned number = 0; number < MOST_SUFFIXES && error == -EEXIST; number++) {
		if (!spell_candidate(place, candidate, number))
			return -ENAMETOOLONG;
		move_aside_if_older(place, candidate);
		error = rename_if_free(temporary, candidate);
	}
	return error;
}

int pms_place_publish(const struct pms_place *place, const char *temporary, char *chosen)
{
	char candidate[PMS_PATH_MAX];
	int error = (place->has_pid ? take_name : take_free_name)(place, temporary, candidate);

	if (!error)
		memcpy(chosen, candidate, strlen(candidate) + 1);
	return error;
}

int pms_place_republish(const struct pms_place *place, const char *temporary, char *chosen)
{
	struct pms_report_owner owner = pms_report_owner(chosen);
	char candidate[PMS_PATH_MAX];
	struct stat status;

	if (!owner.pid || pms_report_same_owner(owner, place->owner))
		return replace(temporary, chosen);
	for (unsigned number = 1; spell_candidate(place, candidate, number) &&
				  pms_file_stat(candidate, AT_SYMLINK_NOFOLLOW, &status) == 0;
	     number++)
		if (pms_report_same_owner(pms_report_owner(candidate), place->owner)) {
			memcpy(chosen, candidate, strlen(candidate) + 1);
			return replace(temporary, chosen);
		}
	return pms_place_publish(place, temporary, chosen);
}
