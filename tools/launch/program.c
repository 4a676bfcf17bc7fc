#include "launch/program.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/arch.h"
#include "elf/file.h"
#include "plan/special.h"
#include "rt/file.h"
#include "rt/text.h"
#include "tool.h"

#define MOST_INTERPRETERS 4 /* as in Linux */

static bool is_runnable(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Searches PATH as execvp() does. */
static char *find_command(const char *command)
{
	const char *directories = getenv("PATH");

	if (strchr(command, '/'))
		return is_runnable(command) ? format_text("%s", command) : NULL;
	for (const char *at = directories ? directories : "/bin:/usr/bin";; at++) {
		int length = (int)strcspn(at, ":");
		char *path = format_text("%.*s%s%s", length, at, length ? "/" : "", command);

		if (is_runnable(path))
			return path;
		free(path);
		at += length;
		if (!*at)
			return NULL;
	}
}

static char *interpreter_of(const char *path)
{
	char line[256], *start = line + 2;

	if (pms_file_read(path, line, sizeof(line)) < 2 || !pms_starts_with(line, "#!"))
		return NULL;
	start += strspn(start, " \t");
	return format_text("%.*s", (int)strcspn(start, " \t\n"), start);
}

/* Whether running it raises privileges, in which case the loader ignores LD_PRELOAD. */
static bool gains_privileges(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) < 0 || (statvfs(path, &mount) == 0 && mount.f_flag & ST_NOSUID) ||
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return false;
	return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
	       (status.st_mode & S_ISGID && status.st_mode & S_IXGRP &&
		status.st_gid != getgid()) ||
	       (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool is_the_loader(const struct pms_image *image)
{
	struct pms_dynamic dynamic;

	pms_dynamic_read(&dynamic, image);
	return pms_starts_with(dynamic.soname, "ld-linux");
}

static bool uses_musl(const struct pms_image *image, const uint8_t *data, size_t size)
{
	const Elf64_Phdr *loader = pms_image_segment(image, PT_INTERP);

	return loader && loader->p_offset < size &&
	       memmem(data + loader->p_offset, PMS_MIN(loader->p_filesz, size - loader->p_offset),
		      "ld-musl", strlen("ld-musl"));
}

static const char *why_foreign(const uint8_t *data, size_t size)
{
	struct pms_image image;

	if (size < EI_NIDENT || memcmp(data, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (data[EI_CLASS] == ELFCLASS32)
		return "it is a 32-bit program, and the library is 64-bit; use a 64-bit build, or perf";
	if (!pms_image_of_file(&image, data, size))
		return NULL;
	if (pms_elf_header(data, size)->e_machine != PMS_ARCH_ELF_MACHINE)
		return "it is built for another CPU than " PMS_ARCH_NAME
		       "; profile it on its own machine";
	if (pms_special_is_go(&image, &image))
		return "it is a Go program, whose runtime walks and moves its own stacks; use Go's pprof, or perf";
	if (uses_musl(&image, data, size))
		return "it is built with musl, and the library needs glibc; use a glibc build, or perf";
	return NULL;
}

const char *program_why_foreign(const char *path)
{
	size_t size = 0;
	const uint8_t *data = pms_file_map(path, &size);
	const char *problem = data ? why_foreign(data, size) : NULL;

	if (data)
		munmap((void *)data, size);
	return problem;
}

bool program_is_static(const char *path)
{
	struct pms_image image;
	bool is_static = pms_elf_open(&image, path) && !pms_image_segment(&image, PT_INTERP) &&
			 !is_the_loader(&image);

	pms_elf_close(&image);
	return is_static;
}

static const char *obstacle(const char *path)
{
	const char *problem = program_why_foreign(path);

	if (problem)
		return problem;
	if (program_is_static(path))
		return "it is statically linked, so nothing can be preloaded; link it dynamically, or, if it only starts other programs, put 'env' before it";
	if (gains_privileges(path))
		return "it is setuid, setgid or has file capabilities, so the loader ignores LD_PRELOAD; run it as its owner, or profile a plain copy";
	return NULL;
}

char *program_find(const char *command)
{
	char *path = find_command(command), *interpreter;

	for (int depth = 0;
	     path && depth < MOST_INTERPRETERS && (interpreter = interpreter_of(path)); depth++) {
		free(path);
		path = interpreter;
	}
	return path;
}

bool program_can_be_profiled(const char *command)
{
	char *path = program_find(command);
	const char *problem = path ? obstacle(path) : NULL;

	if (problem)
		complain("%s: %s", path, problem);
	free(path);
	return !problem;
}
