#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "rt/text.h"
#include "tool.h"

#define CHUNK 65536

FILE *output_begin(const char *path)
{
	FILE *draft = fdopen(memfd_create("pmshim-output", MFD_CLOEXEC), "w+");

	/* Ignore SIGXFSZ, so that RLIMIT_FSIZE gives an ordinary write error. */
	signal(SIGXFSZ, SIG_IGN);
	if (!draft)
		complain("%s: %s; close some files and try again", path, strerror(errno));
	return draft;
}

/* The functions below return 0 or an errno. */
static int copy(int draft, int fd, bool gzip)
{
	gzFile out = gzdopen(dup(fd), gzip ? "wb" : "wbT");
	static char chunk[CHUNK];
	ssize_t length;
	int error = 0;

	if (!out)
		return errno;
	for (off_t at = 0; !error && (length = pread(draft, chunk, sizeof(chunk), at));
	     at += length)
		if (length < 0 || gzwrite(out, chunk, length) != length)
			error = errno ? errno : EIO;
	return gzclose(out) == Z_OK || error ? error : errno ? errno : EIO;
}

static int copy_into_device(int draft, const char *path, bool gzip)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), error;

	if (fd < 0)
		return errno;
	error = copy(draft, fd, gzip);
	close(fd);
	return error;
}

/* Writes a temporary file and renames it. Signals are blocked, so that none leaves it behind. */
static int replace(int draft, const char *path, mode_t mode, bool gzip)
{
	char *temporary =
		format_text("%.*s.pmshim-XXXXXX", (int)(pms_base_name(path) - path), path);
	sigset_t all, before;
	int fd, error;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	fd = mkostemp(temporary, O_CLOEXEC);
	error = fd < 0 ? errno : copy(draft, fd, gzip);
	if (!error && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(temporary, path) < 0))
		error = errno;
	if (fd >= 0 && error)
		unlink(temporary);
	if (fd >= 0)
		close(fd);
	sigprocmask(SIG_SETMASK, &before, NULL);
	free(temporary);
	return error;
}

static int place(int draft, const char *path, bool gzip)
{
	mode_t mask = umask(0);
	struct stat status;
	char *target;
	int error;

	umask(mask);
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return copy(draft, STDOUT_FILENO, gzip);
	if (stat(path, &status) < 0)
		return replace(draft, path, 0666 & ~mask, gzip);
	if (!S_ISREG(status.st_mode))
		return copy_into_device(draft, path, gzip);
	target = realpath(path, NULL);
	error = target ? replace(draft, target, status.st_mode & 0777, gzip) : errno;
	free(target);
	return error;
}

bool output_finish(FILE *draft, const char *path, bool gzip, int error)
{
	const char *suffix = strrchr(path, '.');

	if (!error && (fflush(draft) != 0 || ferror(draft)))
		error = errno ? errno : EIO;
	if (!error)
		error = place(fileno(draft), path, gzip || (suffix && strcmp(suffix, ".gz") == 0));
	fclose(draft);
	if (error && error != EPIPE)
		complain("%s: %s; it was not written, so make room or choose another path with -o",
			 path, strerror(error));
	return !error;
}

void output_move_aside(const char *path)
{
	char *old = format_text("%s.old", path);
	struct stat status;

	if (strcmp(path, "-") != 0 && lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		rename(path, old);
	free(old);
}

char *output_read_back(const char *path)
{
	gzFile in = gzopen(path, "rbe");
	char *text = NULL;
	size_t size = 0;
	int length;

	if (!in)
		return NULL;
	do {
		text = checked(realloc(text, size + CHUNK));
		length = gzread(in, text + size, CHUNK);
		size += PMS_MAX(length, 0);
	} while (length > 0);
	text[size] = '\0';
	if (gzclose(in) == Z_OK && !length)
		return text;
	free(text);
	errno = EIO;
	return NULL;
}

bool output_copy(int from, int to)
{
	off_t at = 0;
	ssize_t sent;

	while ((sent = sendfile(to, from, &at, PMS_MIB)) > 0)
		;
	return sent == 0;
}

bool output_flush_stdout(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return true;
	if (errno != EPIPE)
		complain("standard output: %s; what was printed is not whole", strerror(errno));
	return false;
}
