#include "live/exited.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "launch/collect.h"
#include "model/hash.h"
#include "rt/sys.h"
#include "segment/report.h"
#include "tool.h"

struct relative {
	UT_hash_handle hh;
	uint64_t pid;
};

struct candidate {
	const char *path;
	struct pms_report_owner owner;
};

/* Files are stamped by the coarse clock. */
uint64_t exited_wait_for_files(void)
{
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME);

	for (int left = 20; left && pms_sys_clock_ns(CLOCK_REALTIME_COARSE) <= now; left--)
		usleep(1000);
	return now;
}

static bool is_in_time(const struct exited *exited, const struct stat *status)
{
	uint64_t named_ns = status->st_ctim.tv_sec * PMS_NS_PER_SECOND + status->st_ctim.tv_nsec;

	return named_ns > exited->after_ns && named_ns <= exited->until_ns;
}

static int oldest_first(const void *a, const void *b)
{
	return ASCENDING(((const struct candidate *)a)->owner.origin_ns,
			 ((const struct candidate *)b)->owner.origin_ns);
}

/* The process chose the path, so a file counts only if it is a plain one of the same user. */
static bool is_plausible(const struct stat *status, const struct segment *root)
{
	return S_ISREG(status->st_mode) && (status->st_uid == root->owner || !root->owner);
}

static void visit_file(const struct exited *exited, const struct candidate *candidate,
		       const struct segment *root)
{
	int fd = open(candidate->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && is_plausible(&status, root))
		exited->visit(exited->context, fd, candidate->path, candidate->owner.pid,
			      candidate->owner.origin_ns);
	if (fd >= 0)
		close(fd);
}

static void visit_descendants(const struct exited *exited, const struct segment *root,
			      struct relative **relatives)
{
	char *form = format_text("/proc/%d/root%.*s", root->pid, PMS_PATH_MAX,
				 pms_arena_text(&root->arena, root->header->output));
	struct candidate *candidates;
	glob_t found = {0};
	size_t count = 0;

	collect_find(&found, form);
	candidates = checked(calloc(found.gl_pathc + 1, sizeof(*candidates)));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		struct stat status;

		if (!collect_is_temporary(path) && lstat(path, &status) == 0 &&
		    is_in_time(exited, &status) && is_plausible(&status, root))
			candidates[count++] = (struct candidate){path, pms_report_owner(path)};
	}
	qsort(candidates, count, sizeof(*candidates), oldest_first);
	for (const struct candidate *candidate = candidates; candidate < candidates + count;
	     candidate++) {
		struct relative parent = {.pid = candidate->owner.parent},
				child = {.pid = candidate->owner.pid};

		if (candidate->owner.origin_ns <= root->header->origin_ns ||
		    !TABLE_FIND(*relatives, parent, pid))
			continue;
		TABLE_GET(*relatives, child, pid);
		visit_file(exited, candidate, root);
	}
	free(candidates);
	globfree(&found);
	free(form);
}

void exited_visit(const struct exited *exited, int pid, struct segment *const *family, size_t count)
{
	const struct segment *root = NULL;
	struct relative *relatives = NULL;

	for (size_t i = 0; i < count; i++) {
		struct relative model = {.pid = (uint32_t)family[i]->header->pid};

		TABLE_GET(relatives, model, pid);
		if (!root || family[i]->pid == pid ||
		    (root->pid != pid && family[i]->header->origin_ns < root->header->origin_ns))
			root = family[i];
	}
	if (root && root->header->output)
		visit_descendants(exited, root, &relatives);
	FREE_TABLE(relatives, (void)0);
}
