#include "rt/file.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "rt/sys.h"

/* Numbers beyond this would make the kernel's descriptor table, and so every fork, large. */
#define HIGHEST_FD 32768

int pms_file_open(const char *path, int flags)
{
	/* A descriptor that stayed open would change the numbers that the program gets. */
	if (!pms_seccomp_allows(SYS_close, HIGHEST_FD))
		return -EPERM;
	return (int)pms_sys(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

void pms_file_close(int fd)
{
	if (fd >= 0)
		pms_sys(SYS_close, fd);
}

int pms_file_stat(const char *path, int flags, struct stat *status)
{
	*status = (struct stat){0};
	return (int)pms_sys(SYS_newfstatat, AT_FDCWD, path, status, flags);
}

int pms_file_fstat(int fd, struct stat *status)
{
	*status = (struct stat){0};
	return (int)pms_sys(SYS_newfstatat, fd, "", status, AT_EMPTY_PATH);
}

long pms_file_read(const char *path, char *buffer, size_t size)
{
	int fd = pms_file_open(path, O_RDONLY);
	size_t length = 0;
	long got = fd;

	while (fd >= 0 && length < size - 1) {
		got = pms_sys(SYS_read, fd, buffer + length, size - 1 - length);
		if (got > 0)
			length += got;
		else if (got != -EINTR)
			break;
	}
	pms_file_close(fd);
	buffer[length] = '\0';
	return got < 0 ? got : (long)length;
}

/* Consumes the signal that our write raised, unless one was already pending for the program. */
static void discard_signal(int number, uint64_t pending_before)
{
	uint64_t set = PMS_SIGNAL_BIT(number);

	if (!(pending_before & set))
		pms_sys(SYS_rt_sigtimedwait, &set, 0, &(struct timespec){0}, 8);
}

static bool wait_until_writable(int fd)
{
	struct pollfd wanted = {.fd = fd, .events = POLLOUT};

	return pms_sys(SYS_ppoll, &wanted, 1, &(struct timespec){.tv_sec = 1}, 0, 8) > 0;
}

/* Under a filter, a signal that a write raises might not be taken back. */
static bool may_write(int fd)
{
	return pms_seccomp_allows(SYS_write, fd, 1, 1) && pms_sys_can_block_signals() &&
	       pms_seccomp_allows(SYS_rt_sigtimedwait, 1, 0, 1, 8);
}

int pms_file_write(int fd, const void *data, size_t size)
{
	uint64_t pending = 0;

	if (!may_write(fd))
		return -EPERM;
	pms_sys(SYS_rt_sigpending, &pending, 8);
	for (size_t done = 0; done < size;) {
		long result = pms_sys(SYS_write, fd, (const char *)data + done, size - done);

		if (result == -EPIPE || result == -EFBIG)
			discard_signal(result == -EPIPE ? SIGPIPE : SIGXFSZ, pending);
		if (result > 0)
			done += result;
		else if (result != -EINTR && !(result == -EAGAIN && wait_until_writable(fd)))
			return result ? (int)result : -EIO;
	}
	return 0;
}

const uint8_t *pms_file_map(const char *path, size_t *size)
{
	int fd = pms_file_open(path, O_RDONLY | O_NONBLOCK);
	const uint8_t *data = NULL;
	struct stat status;

	if (fd >= 0 && pms_file_fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
		*size = status.st_size;
		data = pms_sys_mmap(0, *size, PROT_READ, MAP_PRIVATE, fd, NULL);
	}
	pms_file_close(fd);
	return data;
}

int pms_file_move_high(int fd)
{
	struct rlimit limit = {0};
	long top, moved;

	pms_sys(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
	top = (long)PMS_MIN(limit.rlim_cur, HIGHEST_FD);
	moved = pms_sys(SYS_fcntl, fd, F_DUPFD_CLOEXEC, top - top / 8);
	pms_file_close(fd);
	if (moved >= top)
		pms_file_close((int)moved);
	return moved >= 0 && moved < top ? (int)moved : -EMFILE;
}

struct pms_held_file pms_file_hold(int fd)
{
	struct stat status;

	if (fd < 0 || pms_file_fstat(fd, &status) < 0)
		return (struct pms_held_file){.fd = -1};
	return (struct pms_held_file){fd, status.st_dev, status.st_ino};
}

bool pms_file_still_held(const struct pms_held_file *file)
{
	struct pms_held_file now = pms_file_hold(file->fd);

	return now.fd >= 0 && now.device == file->device && now.inode == file->inode;
}
