#include "launch/inbox.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "rt/file.h"
#include "tool.h"

/* A tool locks its spool before it gives it a size, so one with a size and no lock is abandoned. */
static void remove_abandoned(void)
{
	glob_t found = {0};

	glob(PMS_SEGMENT_DIRECTORY "/pmshim-spool.*", GLOB_NOSORT, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = open(found.gl_pathv[i], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		if (fd >= 0 && lseek(fd, 0, SEEK_END) > 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlink(found.gl_pathv[i]);
		pms_file_close(fd);
	}
	globfree(&found);
}

static void remove_spool(struct inbox *inbox)
{
	if (inbox->fd >= 0)
		unlink(inbox->path);
	pms_file_close(inbox->fd);
	free(inbox->path);
	inbox->path = NULL;
}

void inbox_create(struct inbox *inbox, uint64_t run)
{
	struct rlimit limit;

	*inbox = (struct inbox){.fd = -1};
	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < PMS_SPOOL_SIZE)
		return;
	remove_abandoned();
	inbox->path = format_text(PMS_SPOOL_PATH, run);
	inbox->fd = open(inbox->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (inbox->fd < 0 || flock(inbox->fd, LOCK_SH) < 0 ||
	    fallocate(inbox->fd, 0, 0, (off_t)PMS_SPOOL_READY_PAGES * PMS_SPOOL_PAGE) < 0 ||
	    ftruncate(inbox->fd, PMS_SPOOL_SIZE) < 0)
		remove_spool(inbox);
}

static bool read_page(const struct inbox *inbox, uint32_t index, struct pms_spool_page *page)
{
	return index < inbox->page_count && pread(inbox->fd, page, sizeof(*page),
						  (off_t)index * PMS_SPOOL_PAGE) == sizeof(*page);
}

bool inbox_copy(const struct inbox_report *report, int fd)
{
	struct pms_spool_page page;

	for (uint32_t index = report->first + 1; index <= report->last; index++)
		if (!read_page(report->inbox, index, &page) ||
		    (page.first == report->first &&
		     pms_file_write(fd, page.text, PMS_MIN(page.length, sizeof(page.text))) < 0))
			return false;
	return true;
}

void inbox_empty(struct inbox *inbox, void (*take)(const struct inbox_report *, const void *),
		 const void *context)
{
	struct pms_spool_head head = {.is_closed = true};
	struct pms_spool_page page;

	if (!inbox->path)
		return;
	if (pwrite(inbox->fd, &head.is_closed, sizeof(head.is_closed),
		   offsetof(struct pms_spool_head, is_closed)) > 0 &&
	    pread(inbox->fd, &head, sizeof(head), 0) > 0)
		inbox->page_count =
			head.others_taken
				? PMS_MIN((size_t)PMS_SPOOL_READY_PAGES + head.others_taken,
					  PMS_SPOOL_SIZE / PMS_SPOOL_PAGE)
				: PMS_MIN((size_t)head.ready_taken + 1, PMS_SPOOL_READY_PAGES);
	for (uint32_t index = 1; read_page(inbox, index, &page); index++) {
		struct inbox_report report = {inbox, page.label, index, page.last};

		report.label.program[sizeof(report.label.program) - 1] = '\0';
		report.label.host[sizeof(report.label.host) - 1] = '\0';
		report.label.rank[sizeof(report.label.rank) - 1] = '\0';
		if (page.first == index && page.last > index)
			take(&report, context);
	}
	if (head.refused)
		complain(
			"%u report%s lost: processes that could create no file found no room in " PMS_SEGMENT_DIRECTORY
			"; hook fewer functions, or let the sandbox create files there",
			head.refused, head.refused == 1 ? " is" : "s are");
	if (head.unmeasured)
		complain(
			"%u forked process%s: not measured: the sandbox leaves no way to get memory; let its filter allow mmap",
			head.unmeasured, head.unmeasured == 1 ? "" : "es");
	remove_spool(inbox);
}
