#include "attach/load.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "attach/borrow.h"
#include "launch/launch.h"
#include "live/proc.h"
#include "output.h"
#include "rt/file.h"
#include "rt/text.h"
#include "segment/remote.h"
#include "tool.h"

#define DATA_SIZE (2 * PMS_PATH_MAX)

struct loading {
	struct borrowed thread;
	struct target *target;
	uint64_t dlopen;
	bool is_libcs_own; /* and so leaves no error for dlerror() */
	int error;
};

static bool has_mapped(const struct target *target, const char *name)
{
	struct proc_maps maps;
	bool found = false;

	proc_maps_read(&maps, target->task);
	for (size_t i = 0; i < maps.count; i++)
		found |= maps.items[i].is_code && strstr(pms_base_name(maps.items[i].path), name);
	proc_maps_free(&maps);
	return found;
}

static uint64_t put_text(struct loading *loading, const char *text)
{
	target_write(loading->target, loading->thread.data, text,
		     PMS_MIN(strlen(text) + 1, DATA_SIZE));
	return loading->thread.data;
}

/*
 * The library's symbols come after libc's, so none of its wrappers takes effect. They are global
 * for the sake of __gmon_start__, which later modules call.
 */
static bool open_path(struct loading *loading, const char *directory, const char *file,
		      const char *name)
{
	char *path = format_text("%s" PMS_REMOTE_PATH_MARK "%s", directory, file);

	loading->thread.last_error = 0;
	borrow_call(&loading->thread, loading->dlopen, put_text(loading, path),
		    RTLD_NOW | RTLD_GLOBAL);
	free(path);
	if (has_mapped(loading->target, name))
		return true;
	loading->error = loading->thread.last_error;
	/* A call that succeeds clears the error, which the program's dlerror() would show. */
	if (!loading->is_libcs_own)
		borrow_call(&loading->thread, loading->dlopen, 0, RTLD_LAZY);
	return false;
}

/* The process could have put any file at that descriptor, and the tool may be root. */
static int open_if_new_memfd(const struct target *target, long fd)
{
	struct statfs system;
	struct stat status;
	char path[64];
	int place, file = -1;

	snprintf(path, sizeof(path), "/proc/%d/fd/%ld", target->task, fd);
	place = open(path, O_PATH | O_CLOEXEC);
	if (place < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", place);
	if (fstatfs(place, &system) == 0 && system.f_type == TMPFS_MAGIC &&
	    fstat(place, &status) == 0 && S_ISREG(status.st_mode) && !status.st_nlink &&
	    !status.st_size)
		file = open(path, O_WRONLY | O_CLOEXEC);
	close(place);
	return file;
}

static bool copy_into(const struct target *target, long fd, const char *path)
{
	int from = open(path, O_RDONLY | O_CLOEXEC), to = open_if_new_memfd(target, fd);
	bool is_copied = output_copy(from, to);

	pms_file_close(from);
	pms_file_close(to);
	return is_copied;
}

/* The loader knows a file by its path too, so each descriptor's is spelled differently. */
static bool open_copy(struct loading *loading, const char *path, const char *directory)
{
	const char *name = pms_base_name(path);
	long fd = borrow_syscall(&loading->thread, SYS_memfd_create,
				 (uint64_t[CPU_ARGUMENTS]){put_text(loading, name), MFD_CLOEXEC});
	char number[24];
	bool is_loaded;

	loading->error = (int)-fd;
	if (fd < 0)
		return false;
	snprintf(number, sizeof(number), "%ld", fd);
	loading->error = EIO;
	is_loaded =
		copy_into(loading->target, fd, path) && open_path(loading, directory, number, name);
	borrow_syscall(&loading->thread, SYS_close, (uint64_t[CPU_ARGUMENTS]){fd});
	return is_loaded;
}

/* By its path if the process can open that, so that debuggers and perf find the file too. */
static bool open_file(struct loading *loading, const char *path, const char *descriptors)
{
	const char *name = pms_base_name(path);
	char *directory = format_text("%.*s", (int)(name - path - 1), path);
	bool is_loaded = (target_sees_file(loading->target, path) &&
			  open_path(loading, directory, name, name)) ||
			 open_copy(loading, path, descriptors);

	free(directory);
	return is_loaded;
}

/* The shared library that the library needs for decoding instructions, or NULL. Allocated. */
static char *find_decoder(void)
{
	Dl_info decoder, tool;

	return dladdr((void *)pms_arch_decoder_address(), &decoder) &&
			       dladdr((void *)find_decoder, &tool) &&
			       decoder.dli_fbase != tool.dli_fbase
		       ? realpath(decoder.dli_fname, NULL)
		       : NULL;
}

static bool may_make_code(struct borrowed *thread)
{
	return borrow_syscall(thread, SYS_mprotect,
			      (uint64_t[CPU_ARGUMENTS]){thread->area, getpagesize(),
							PROT_READ | PROT_EXEC}) == 0;
}

static enum outcome load_files(struct loading *loading, const char *library, const char *decoder)
{
	struct target *target = loading->target;
	enum outcome outcome = borrow_begin(&loading->thread, target, DATA_SIZE);
	bool is_allowed, is_loaded;

	if (outcome != OUTCOME_DONE)
		return outcome;
	is_allowed = may_make_code(&loading->thread);
	is_loaded = is_allowed &&
		    (!decoder || open_file(loading, decoder, "/proc/thread-self/fd/.")) &&
		    open_file(loading, library, "/proc/thread-self/fd");
	outcome = borrow_end(&loading->thread);
	if (outcome != OUTCOME_DONE || is_loaded)
		return outcome;
	if (!is_allowed)
		return target_refuse(
			target,
			"a policy forbids it new code; lift that, as with MemoryDenyWriteExecute=no in a systemd drop-in, or preload the library, which then sees calls between modules");
	return target_refuse(
		target,
		"it could not load libpmshim.so: %s; it needs /proc, a free descriptor, and a glibc no older than the one that pmshim was built with",
		loading->error ? strerror(loading->error) : "the loader refused it");
}

enum outcome load_library(struct target *target)
{
	static struct loading loading;
	char *library = launch_find_library(), *decoder = find_decoder();
	enum outcome outcome = OUTCOME_FAILED;

	loading.target = target;
	loading.dlopen = target_symbol(target, target->libc, "dlopen", NULL);
	/* Before 2.34, dlopen is in libdl, which few programs load. libc has this for its own use.
	 */
	loading.is_libcs_own = !loading.dlopen;
	if (loading.is_libcs_own)
		loading.dlopen = target_symbol(target, target->libc, "__libc_dlopen_mode", NULL);
	if (!loading.dlopen)
		target_refuse(target, "its libc has no way to load a library; use perf");
	else if (library)
		outcome = load_files(&loading, library, decoder);
	free(library);
	free(decoder);
	return outcome;
}
