#include "segment/spool.h"

#include <string.h>
#include <sys/mman.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/live.h"
#include "segment/report.h"
#include "segment/spool_layout.h"

static struct pms_spool_page *pages;
static size_t page_count;
static uint32_t first, last; /* of the report that is being written */

static struct pms_spool_head *head(void)
{
	return (struct pms_spool_head *)pages;
}

void pms_spool_open(uint64_t run, size_t size)
{
	struct stat status;
	char path[64];
	int fd;

	if (pages || !run)
		return;
	size = PMS_MIN(size, PMS_SPOOL_SIZE);
	pms_format(path, sizeof(path), PMS_SPOOL_PATH, run);
	fd = pms_file_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && pms_file_fstat(fd, &status) == 0 && status.st_size == PMS_SPOOL_SIZE) {
		page_count = size / sizeof(*pages);
		pages = pms_sys_mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, NULL);
	}
	pms_file_close(fd);
}

bool pms_spool_is_open(void)
{
	return pages && !pms_load(&head()->is_closed);
}

static struct pms_spool_page *take_page(void)
{
	if (!pms_seccomp_allows(SYS_rt_sigprocmask, SIG_BLOCK, 0, 1, sizeof(uint64_t))) {
		last = __atomic_add_fetch(&head()->ready_taken, 1, __ATOMIC_RELAXED);
		return last && last < PMS_SPOOL_READY_PAGES ? &pages[last] : NULL;
	}
	last = PMS_SPOOL_READY_PAGES +
	       __atomic_fetch_add(&head()->others_taken, 1, __ATOMIC_RELAXED);
	/* The kernel touches the page first, so that a full file system raises no SIGBUS. */
	if (!last || last >= page_count ||
	    pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, 0, pages[last].text, sizeof(uint64_t)) < 0)
		return NULL;
	return &pages[last];
}

static int add_text(const char *text, size_t length)
{
	for (size_t done = 0, size; done < length; done += size) {
		struct pms_spool_page *page = take_page();

		if (!page)
			return -ENOSPC;
		page->length = size = PMS_MIN(length - done, sizeof(page->text));
		memcpy(page->text, text + done, size);
		pms_publish(&page->first, first);
	}
	return 0;
}

static void copy_text(char *to, size_t size, pms_ref ref)
{
	pms_format(to, size, "%s", pms_arena_text(&pms_arena, ref));
}

static int add_report(bool is_not_the_first)
{
	struct pms_spool_page *page = take_page();
	int error;

	if (!page)
		return -ENOSPC;
	page->label.pid = pms_header->pid;
	page->label.origin_ns = pms_header->origin_ns;
	copy_text(page->label.program, sizeof(page->label.program), pms_header->program);
	copy_text(page->label.host, sizeof(page->label.host), pms_header->host);
	copy_text(page->label.rank, sizeof(page->label.rank), pms_header->rank);
	page->label.is_not_the_first = is_not_the_first;
	page->first = first = last;
	error = pms_report_write(&pms_arena, -1, &(struct pms_report_options){.sink = add_text});
	if (error)
		return error;
	/* The tool sets its flag and then reads: either it sees the report, or we see the flag. */
	__atomic_store_n(&page->last, last, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&head()->is_closed, __ATOMIC_SEQ_CST) ? -EPIPE : 0;
}

int pms_spool_write(bool is_not_the_first)
{
	int error = pms_spool_is_open() ? add_report(is_not_the_first) : -EPIPE;

	if (error == -ENOSPC)
		__atomic_fetch_add(&head()->refused, 1, __ATOMIC_RELAXED);
	return error;
}

void pms_spool_count_unmeasured(void)
{
	if (pages)
		__atomic_fetch_add(&head()->unmeasured, 1, __ATOMIC_RELAXED);
}
