#include "life/place.h"

#include <stdio.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/name.h"
#include "segment/process.h"
#include "segment/report.h"

#define PLAIN_SUFFIXES 9
#define MOST_SUFFIXES 100000
#define LOCK_TRIES 200

/* Bounds on the process's start time, which the kernel gives only to the nearest clock tick. */
static uint64_t earliest_start, latest_start;

void pms_place_init(void)
{
	uint64_t tick = PMS_NS_PER_SECOND / PMS_MAX(getauxval(AT_CLKTCK), 1), ticks;

	earliest_start = latest_start = pms_settings.run_start;
	if (pms_settings.run_start)
		return;
	latest_start = pms_header->started_ns;
	if ((ticks = pms_segment_start_ticks(0))) {
		earliest_start = pms_sys_clock_ns(CLOCK_REALTIME) -
				 pms_sys_clock_ns(CLOCK_BOOTTIME) + ticks * tick;
		latest_start = PMS_MIN(latest_start, earliest_start + tick);
	}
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

int pms_place_create_temporary(char *temporary, const char *path)
{
	int fd = -EEXIST;

	for (int tries = 0; tries < 16 && fd == -EEXIST; tries++)
		fd = pms_format(temporary, PMS_PATH_MAX, "%.*s.pmshim.%d.%lx.tmp",
				directory_length(path), path, pms_process.pid,
				pms_sys_clock_ns(CLOCK_REALTIME))
			     ? pms_file_open(temporary, O_WRONLY | O_CREAT | O_EXCL)
			     : -ENAMETOOLONG;
	return fd;
}

void pms_place_stamp(int fd)
{
	struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};

	pms_sys(SYS_clock_gettime, CLOCK_REALTIME, &times[1]);
	pms_sys(SYS_utimensat, fd, 0, times, 0);
}

int pms_place_replace(const char *temporary, const char *path)
{
	return (int)pms_sys(SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, path);
}

static int rename_if_free(const char *from, const char *to)
{
	long error = pms_sys(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
	struct stat status;

	if (error != -EINVAL && error != -ENOSYS)
		return (int)error;
	/*
	 * NFS lacks RENAME_NOREPLACE, but link() is atomic there. Some file systems have neither.
	 */
	error = pms_sys(SYS_linkat, AT_FDCWD, from, AT_FDCWD, to, 0);
	if (!error)
		pms_sys(SYS_unlinkat, AT_FDCWD, from, 0);
	else if (error != -EEXIST)
		error = pms_file_stat(to, AT_SYMLINK_NOFOLLOW, &status)
				? pms_place_replace(from, to)
				: -EEXIST;
	return (int)error;
}

bool pms_place_is_older(const char *path)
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
	if (written >= latest_start)
		return false;
	owner = pms_report_owner(path);
	if (pms_settings.run_start)
		return owner.run != pms_settings.run_start;
	/* If the times are too close to tell, a file with our pid is ours, from before an exec. */
	return written < earliest_start || owner.pid != (uint64_t)pms_process.pid;
}

/*
 * Renames a report of an earlier run to .old. The lock stops a second process from also renaming
 * the new report that the first has just put in its place.
 */
static void move_aside_if_older(const char *path)
{
	char old[PMS_PATH_MAX];
	int fd;

	if (!pms_place_is_older(path) || !pms_format(old, sizeof(old), "%s.old", path))
		return;
	fd = pms_file_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	for (int tries = 0;
	     tries < LOCK_TRIES && pms_sys(SYS_flock, fd, LOCK_EX | LOCK_NB) == -EAGAIN; tries++)
		pms_sys_sleep_us(500);
	if (pms_place_is_older(path))
		pms_place_replace(path, old);
	pms_file_close(fd);
}

static bool spell_candidate(char *candidate, const char *wanted, unsigned number)
{
	struct pms_text text = pms_text_over(candidate, PMS_PATH_MAX);
	size_t stem = strlen(wanted);

	if (stem >= strlen(".json") && strcmp(wanted + stem - strlen(".json"), ".json") == 0)
		stem -= strlen(".json");
	pms_text_put(&text, wanted, stem);
	/* Add the pid, so that a thousand processes do not each try a thousand names. */
	if (number > PLAIN_SUFFIXES)
		pms_text_add(&text, ".%d", pms_process.pid);
	if (number)
		pms_text_add(&text, ".%u",
			     number > PLAIN_SUFFIXES ? number - PLAIN_SUFFIXES : number);
	pms_text_add(&text, "%s", wanted + stem);
	return !text.cut;
}

int pms_place_publish(const char *temporary, const char *wanted, char *chosen)
{
	char candidate[PMS_PATH_MAX];
	int error = -EEXIST;

	for (unsigned number = 0; number < MOST_SUFFIXES && error == -EEXIST; number++) {
		if (!spell_candidate(candidate, wanted, number))
			return -ENAMETOOLONG;
		move_aside_if_older(candidate);
		error = rename_if_free(temporary, candidate);
	}
	if (!error)
		memcpy(chosen, candidate, strlen(candidate) + 1);
	return error;
}
