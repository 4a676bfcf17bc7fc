#include "live/leftovers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SECONDS_A_DAY 86400

/* Opens the segment's file. Returns -1 if a process still uses it. */
static int open_unused(const struct segment *segment)
{
	int fd = open(segment->path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
		return fd;
	close(fd);
	return -1;
}

bool leftover_is_in_use(const struct segment *segment)
{
	int fd = open_unused(segment);

	return fd < 0 || close(fd) < 0;
}

/* A leftover expires some days after it was first found, not after it was made, since a server may
 * have run for longer than that. The first finding sets the file's sticky bit and time. */
static bool has_expired(const struct segment *segment)
{
	int fd = open_unused(segment);
	bool expired = false;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0) {
		if (status.st_mode & S_ISVTX)
			expired = time(NULL) - status.st_mtime >= LEFTOVER_DAYS * SECONDS_A_DAY;
		else if (futimens(fd, NULL) == 0)
			fchmod(fd, status.st_mode | S_ISVTX);
	}
	if (fd >= 0)
		close(fd);
	return expired;
}

/* Its process wrote the report, but could not remove the segment, as from inside a chroot. */
static bool is_reported(struct segment *segment)
{
	bool reported = !segment_open(segment) &&
			segment->header->control.progress == PMS_PROGRESS_REPORTED;

	segment_close(segment);
	return reported;
}

struct segments leftovers_list(void)
{
	struct segments all = segments_list();
	size_t kept = 0;

	for (struct segment *segment = all.items; segment < all.items + all.count; segment++) {
		if (segment_is_live(segment) ||
		    ((is_reported(segment) || has_expired(segment)) && unlink(segment->path) == 0))
			free(segment->path);
		else
			all.items[kept++] = *segment;
	}
	all.count = kept;
	return all;
}
