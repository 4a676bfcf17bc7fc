#include "segment/live.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "config/files.h"
#include "rt/file.h"
#include "rt/filter.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/name.h"

#define READER_WAIT_STEPS 3000
#define READER_STEP_US 1000

union pms_live pms_live;
struct pms_arena pms_arena;
struct pms_header *pms_header;

static char path[96];
/* The file system of the first segment, and whether this one is on another, as in a sandbox. */
static uint64_t first_device;
static bool is_out_of_sight;
static const struct pms_request *shared_request;
static uint32_t request_serial;

static void attempt_calls(void *unused)
{
	static const long calls[] = {SYS_openat, SYS_ftruncate, SYS_flock, SYS_fchmod,
				     SYS_mremap, SYS_unlinkat,	SYS_statfs};

	(void)unused;
	for (size_t i = 0; i < PMS_COUNT(calls); i++)
		pms_sys(calls[i], -1);
}

/*
 * Returns the descriptor of a new segment file, or -errno. Its flock() lasts as long as any mapping
 * of the file, and tells the tool that the segment is in use.
 */
static int create_segment(void)
{
	static struct pms_filter_trial trial = {.attempt = attempt_calls, .can_do_without = true};
	struct rlimit limit = {0};
	struct stat status;
	int fd, error;

	pms_sys(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
	if (limit.rlim_cur < PMS_ARENA_SIZE)
		return -EFBIG;
	if (!pms_filter_survives(&trial) || !pms_seccomp_allows(SYS_close))
		return -EPERM;
	pms_format(path, sizeof(path), PMS_SEGMENT_DIRECTORY "/" PMS_SEGMENT_PREFIX "%d.%lu.%lx",
		   pms_sys_pid(), pms_segment_start_ticks(0), pms_sys_clock_ns(CLOCK_REALTIME));
	fd = (int)pms_sys(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fd;
	pms_file_fstat(fd, &status);
	first_device = first_device ? first_device : status.st_dev;
	is_out_of_sight = status.st_dev && status.st_dev != first_device;
	pms_sys(SYS_fchmod, fd, 0600);
	pms_sys(SYS_flock, fd, LOCK_SH | LOCK_NB);
	error = (int)pms_sys(SYS_ftruncate, fd, PMS_ARENA_SIZE);
	if (error)
		pms_file_close(fd);
	return error ? error : fd;
}

static void remove_segment(void)
{
	if (path[0])
		pms_sys(SYS_unlinkat, AT_FDCWD, path, 0);
	path[0] = '\0';
}

static void set_up_control(bool inherited)
{
	struct pms_control *control = &pms_header->control;

	if (!inherited) {
		control->request =
			pms_arena_take(&pms_arena, sizeof(*shared_request), PMS_CACHE_LINE);
		shared_request =
			pms_arena_at(&pms_arena, control->request, sizeof(*shared_request));
	}
	control->reading_until = control->moving_rows = control->ended = 0;
	control->progress = PMS_PROGRESS_MEASURING;
	control->pid_namespace = pms_arena.shared ? pms_segment_pid_namespace() : 0;
	control->header_size = sizeof(*pms_header);
	pms_format(control->version, sizeof(control->version), PACKAGE_VERSION);
	pms_format(control->magic, sizeof(control->magic), PMS_SEGMENT_MAGIC);
}

bool pms_live_begin(bool inherited, int *segment_error)
{
	bool was_shared = pms_arena.shared, made;
	int fd;

	path[0] = '\0';
	fd = inherited && !was_shared		  ? -1
	     : inherited && !pms_arena_can_move() ? -EPERM
						  : create_segment();
	made = inherited ? !was_shared || pms_arena_leave_parent(&pms_arena, fd)
			 : pms_arena_create(&pms_arena, fd, path);
	if (made && (pms_arena.shared || was_shared))
		made = pms_sys_mmap(
			(uintptr_t)&pms_live, pms_page_size, PROT_READ,
			MAP_FIXED | (pms_arena.shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS),
			pms_arena.shared ? fd : -1, NULL);
	pms_file_close(fd);
	if (!made || !pms_arena.shared)
		remove_segment();
	if (!made)
		return false;
	pms_header = pms_arena_header(&pms_arena);
	set_up_control(inherited);
	*segment_error = 0;
	if (!pms_arena.shared && (!inherited || was_shared))
		*segment_error = fd < 0 ? fd : -ENOSPC;
	return true;
}

const struct pms_request *pms_live_take_request(void)
{
	static struct pms_request request;
	uint32_t serial = pms_acquire(&pms_header->control.request_serial);

	/*
	 * The serial is odd while the tool writes a request. It sends a command afterwards, so we
	 * will look again.
	 */
	if (serial == request_serial || serial % 2 || !shared_request)
		return NULL;
	memcpy(&request, shared_request, sizeof(request));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (pms_load(&pms_header->control.request_serial) != serial)
		return NULL;
	request_serial = serial;
	pms_request_unpack(&request);
	return &request;
}

struct pms_request *pms_live_keep_request(const struct pms_request *packed)
{
	static struct pms_request request;

	memcpy(&request, packed, sizeof(request));
	pms_request_unpack(&request);
	request.list.chosen = packed->list.chosen;
	if (pms_header)
		request_serial = pms_load(&pms_header->control.request_serial);
	return &request;
}

bool pms_live_is_collected(void)
{
	uint64_t until = pms_load(&pms_header->control.collecting_until);

	return until && until > pms_sys_clock_ns(CLOCK_REALTIME);
}

/*
 * The library sets moving_rows and then reads reading_until, and the tool does the reverse, so at
 * least one of them sees the other.
 */
static bool tool_is_reading(void)
{
	uint64_t until = __atomic_load_n(&pms_header->control.reading_until, __ATOMIC_SEQ_CST);

	return until && until > pms_sys_clock_ns(CLOCK_REALTIME);
}

bool pms_live_begin_moving(void)
{
	__atomic_store_n(&pms_header->control.moving_rows, true, __ATOMIC_SEQ_CST);
	if (!tool_is_reading())
		return true;
	pms_live_end_moving();
	return false;
}

void pms_live_end_moving(void)
{
	pms_publish(&pms_header->control.moving_rows, false);
}

void pms_live_begin_report(bool for_good)
{
	if (for_good)
		__atomic_store_n(&pms_header->control.ended, true, __ATOMIC_SEQ_CST);
	for (int step = 0; !pms_live_begin_moving() && step < READER_WAIT_STEPS; step++)
		pms_sys_sleep_us(READER_STEP_US);
}

bool pms_live_can_be_recovered(void)
{
	return path[0] && !is_out_of_sight && !pms_header->control.is_partial;
}

void pms_live_discard(void)
{
	pms_publish(&pms_header->control.progress, PMS_PROGRESS_REPORTED);
	remove_segment();
}

static void remove_if_reported(void *unused, const char *name)
{
	struct pms_control control = {0};
	char other[sizeof(path)];
	int fd;

	(void)unused;
	if (!pms_starts_with(name, PMS_SEGMENT_PREFIX) ||
	    !pms_format(other, sizeof(other), PMS_SEGMENT_DIRECTORY "/%s", name))
		return;
	fd = pms_file_open(other, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0 && pms_sys(SYS_pread64, fd, &control, sizeof(control), 0) == sizeof(control) &&
	    control.header_size == sizeof(*pms_header) && control.progress == PMS_PROGRESS_REPORTED)
		pms_sys(SYS_unlinkat, AT_FDCWD, other, 0);
	pms_file_close(fd);
}

void pms_live_remove_reported(void)
{
	pms_files_list(PMS_SEGMENT_DIRECTORY, remove_if_reported, NULL);
}

/* Only a file's owner can remove it from /dev/shm, so the segment is given to the new user. */
void pms_live_prepare_for_owner(int owner)
{
	if (owner != -1 && path[0])
		pms_sys(SYS_fchownat, AT_FDCWD, path, owner, -1, AT_SYMLINK_NOFOLLOW);
}
