#include "live/segment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/proc.h"
#include "rt/text.h"
#include "segment/name.h"
#include "tool.h"

enum { THREADS_FIELD = 20, MEMORY_FIELD = 23 };

#define MOST_ANCESTORS 4096

static const char another_users[] = "it is another user's; run pmshim as that user, or as root";
static const char cannot_map[] = "there is not enough memory to map its segment; raise 'ulimit -v'";

bool parse_pid(const char *command, const char *text, int *pid)
{
	uint64_t number = 0;
	const char *end = pms_parse_number(text, 10, &number);

	*pid = (int)number;
	if (end && !*end && number && number <= INT_MAX)
		return true;
	complain("%s: '%s' is not a process id; find it with pgrep, or with 'pmshim top'", command,
		 text);
	return false;
}

static bool parse_name(struct segment *segment, const char *name)
{
	uint64_t pid = 0;

	if (!pms_starts_with(name, PMS_SEGMENT_PREFIX) ||
	    !(name = pms_parse_number(name + strlen(PMS_SEGMENT_PREFIX), 10, &pid)) ||
	    *name != '.' || !(name = pms_parse_number(name + 1, 10, &segment->start_ticks)) ||
	    *name != '.' || !(name = pms_parse_number(name + 1, 16, &segment->created_ns)))
		return false;
	segment->pid = (int)pid;
	return !*name && pid && pid <= INT_MAX;
}

static void append(struct segments *segments, struct segment segment)
{
	segments->items =
		checked(reallocarray(segments->items, segments->count + 1, sizeof(segment)));
	segments->items[segments->count++] = segment;
}

static int compare(const void *first, const void *second)
{
	const struct segment *a = first, *b = second;

	return a->pid != b->pid ? ASCENDING(a->pid, b->pid)
				: ASCENDING(a->created_ns, b->created_ns);
}

static struct segments list_all(const char *path, bool only_own)
{
	DIR *directory = opendir(path);
	struct segments segments = {0};

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct segment segment = {.fd = -1};
		struct stat status;

		if (!parse_name(&segment, entry->d_name) ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode) ||
		    (only_own && geteuid() && geteuid() != status.st_uid))
			continue;
		segment.path = format_text("%s/%s", path, entry->d_name);
		segment.owner = status.st_uid;
		segment.bytes = status.st_blocks * 512;
		append(&segments, segment);
	}
	if (directory)
		closedir(directory);
	if (segments.count)
		qsort(segments.items, segments.count, sizeof(*segments.items), compare);
	return segments;
}

struct segments segments_list(void)
{
	return list_all(PMS_SEGMENT_DIRECTORY, true);
}

struct segments segments_list_in(const char *directory)
{
	return list_all(directory, true);
}

static bool is_running(int pid)
{
	return pms_segment_process_field(pid, MEMORY_FIELD) ||
	       pms_segment_process_field(pid, THREADS_FIELD) > 1;
}

/* A process holds a shared lock for as long as it has the file mapped. */
bool segment_is_live(const struct segment *segment)
{
	bool unused = false;
	int fd;

	if (pms_segment_start_ticks(segment->pid) != segment->start_ticks ||
	    !is_running(segment->pid))
		return false;
	fd = open(segment->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0) {
		unused = flock(fd, LOCK_EX | LOCK_NB) == 0;
		close(fd);
	}
	return !unused;
}

static void on_bus_error(int number)
{
	static const char line[] =
		"pmshim: a segment in " PMS_SEGMENT_DIRECTORY
		": it was cut short, or there is no room left to read it; free some space there\n";

	(void)number;
	_exit(write(STDERR_FILENO, line, sizeof(line) - 1) < 0 ? 1 : STATUS_BAD_INPUT);
}

static const char *check_control(int fd, const struct stat *status)
{
	struct pms_control control = {0};

	if (pread(fd, &control, sizeof(control), 0) < 0 ||
	    strncmp(control.magic, PMS_SEGMENT_MAGIC, sizeof(control.magic)) != 0)
		return "its segment is damaged, or is not yet set up; try again, or wait for the report at its end";
	if (strncmp(control.version, PACKAGE_VERSION, sizeof(control.version)) != 0 ||
	    control.header_size != sizeof(struct pms_header))
		return "its segment is from another version of pmshim; use the tool that came with its library";
	return status->st_size == PMS_ARENA_SIZE
		       ? NULL
		       : "its segment has been cut short; restart the program";
}

const char *segment_open(struct segment *segment)
{
	bool through_proc =
		pms_starts_with(segment->path, "/proc/") && strstr(segment->path, "/map_files/");
	const char *problem;
	struct stat status;
	char *file;

	segment->fd = open(segment->path,
			   O_RDWR | O_NONBLOCK | O_CLOEXEC | (through_proc ? 0 : O_NOFOLLOW));
	if (segment->fd < 0)
		return errno == ENOENT ? "it has just ended; read the report that it wrote"
				       : another_users;
	if (fstat(segment->fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (geteuid() && geteuid() != status.st_uid))
		return another_users;
	segment->owner = status.st_uid;
	problem = check_control(segment->fd, &status);
	if (problem)
		return problem;
	file = mmap(NULL, PMS_ARENA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, segment->fd, 0);
	if (file == MAP_FAILED)
		return cannot_map;
	signal(SIGBUS, on_bus_error);
	pms_arena_view(&segment->arena, file);
	segment->header = pms_arena_header(&segment->arena);
	return NULL;
}

void segment_close(struct segment *segment)
{
	if (segment->header)
		munmap(segment->header, PMS_ARENA_SIZE);
	if (segment->fd >= 0)
		close(segment->fd);
	segment->header = NULL;
	segment->fd = -1;
}

char *segment_program(const struct segment *segment)
{
	return format_text("%.200s", pms_arena_text(&segment->arena, segment->header->program));
}

void segments_free(struct segments *segments)
{
	for (size_t i = 0; i < segments->count; i++) {
		segment_close(&segments->items[i]);
		free(segments->items[i].path);
	}
	free(segments->items);
	*segments = (struct segments){0};
}

static bool descends_from(int pid, int ancestor)
{
	for (int left = MOST_ANCESTORS; left && pid > 0 && pid != ancestor; left--)
		pid = proc_parent(pid);
	return pid == ancestor;
}

/* Whether the file's owner is root or a user of the process. Anyone could have made a file with
 * that name. */
static bool could_be_its_own(const struct segment *segment)
{
	const char *users = proc_status(segment->pid, "Uid");
	bool found = !segment->owner;

	for (char *end; *users >= '0' && *users <= '9'; users = end + (*end == '\t'))
		found |= strtoul(users, &end, 10) == segment->owner;
	return found;
}

/* Finds the segment through the process's mappings, for one with a /dev/shm of its own, as in a
 * container. Returns NULL, or why it has no segment. */
static const char *find_by_mapping(struct segment *segment)
{
	bool has_library = false;
	struct proc_maps maps;

	if (!proc_maps_read(&maps, segment->pid))
		return another_users;
	for (size_t i = 0; i < maps.count && !segment->path; i++) {
		const struct proc_mapping *mapping = &maps.items[i];

		has_library |= strstr(mapping->path, "/libpmshim.so") != NULL;
		if (!pms_starts_with(mapping->path, PMS_SEGMENT_DIRECTORY "/" PMS_SEGMENT_PREFIX))
			continue;
		segment->path =
			mapping->is_deleted
				? format_text("/proc/%d/map_files/%lx-%lx", segment->pid,
					      mapping->low, mapping->high)
				: format_text("/proc/%d/root%s", segment->pid, mapping->path);
	}
	proc_maps_free(&maps);
	if (segment->path)
		return NULL;
	return has_library
		       ? "it has no segment: " PMS_SEGMENT_DIRECTORY
			 " was missing or full when it started, or PMSHIM_PROGRAM leaves it out; mend that and restart it"
		       : "it is not running under pmshim; use 'pmshim attach PID --keep', start it with LD_PRELOAD=libpmshim.so, or give --children if it only starts the program";
}

/* The pid that a process has in its own namespace. */
static int inner_pid(int pid)
{
	const char *pids = proc_status(pid, "NSpid"), *last = strrchr(pids, '\t');

	return last ? (int)strtol(last, NULL, 10) : pid;
}

static const char *open_unlisted(struct segment *segment, bool has_leftover)
{
	const char *problem;

	if (!is_running(segment->pid))
		return has_leftover
			       ? "it has been killed; get its report with 'pmshim recover'"
			       : "there is no such process; 'pmshim top' lists those that run under pmshim";
	problem = find_by_mapping(segment);
	if (problem && has_leftover)
		return "that pid has been reused, and its segment is an earlier process's; get that one's report with 'pmshim recover'";
	if (!problem)
		problem = segment_open(segment);
	if (!problem && segment->header->pid != inner_pid(segment->pid))
		return "it is a forked child that has made no hooked call yet, and follows its parent until it does; give the parent's pid";
	return problem;
}

static void keep_or_tell(struct segments *kept, struct segment *segment, const char *problem,
			 bool quiet)
{
	if (!problem && segment->header->control.ended)
		problem = "it has written its last report, or has tried to exec; read that report";
	if (!problem) {
		append(kept, *segment);
		*segment = (struct segment){.fd = -1};
		return;
	}
	kept->unmapped += problem == cannot_map;
	if (!quiet)
		complain("pid %d: %s", segment->pid, problem);
	segment_close(segment);
}

struct segments segments_of_process(int pid, bool children, bool quiet)
{
	struct segments all = list_all(PMS_SEGMENT_DIRECTORY, false), kept = {0};
	struct segment unlisted = {.pid = pid, .fd = -1};
	bool listed = false, has_leftover = false;

	for (struct segment *segment = all.items; segment < all.items + all.count; segment++) {
		if (segment->pid != pid && !(children && descends_from(segment->pid, pid)))
			continue;
		if (!segment_is_live(segment)) {
			has_leftover |= segment->pid == pid;
		} else if (could_be_its_own(segment)) {
			listed |= segment->pid == pid;
			keep_or_tell(&kept, segment, segment_open(segment), quiet);
		}
	}
	if (!listed)
		keep_or_tell(&kept, &unlisted, open_unlisted(&unlisted, has_leftover),
			     quiet || kept.count);
	free(unlisted.path);
	segments_free(&all);
	return kept;
}
