#include "inspect/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/arch.h"
#include "inspect/debug.h"
#include "inspect/debug_file.h"
#include "launch/program.h"
#include "tool.h"

struct program_file *program_file_open(const char *path, bool is_program)
{
	struct program_file *file = checked(calloc(1, sizeof(*file)));
	struct pms_image *image = &file->object.image;
	struct stat status;

	file->path = format_text("%s", path);
	/* Such a link may lead into a container, or to a deleted file. */
	file->real_path =
		pms_starts_with(path, "/proc/") ? format_text("%s", path) : realpath(path, NULL);
	file->inode = stat(path, &status) == 0 ? status.st_ino : 0;
	if (!file->real_path || !pms_elf_open(image, path) ||
	    pms_elf_header(image->file, image->file_size)->e_machine != PMS_ARCH_ELF_MACHINE) {
		complain("%s: %s; name a program or library for " PMS_ARCH_NAME, path,
			 access(path, R_OK) < 0 ? strerror(errno)
						: "it is not an ELF file for this CPU");
		program_files_close(file);
		return NULL;
	}
	pms_dynamic_read(&file->object.dynamic, image);
	file->names =
		(struct pms_module_names){pms_base_name(file->path), pms_base_name(file->real_path),
					  is_program, file->object.dynamic.soname};
	pms_object_open(&file->object, path);
	return file;
}

/* The tool's own dynamic loader. The one that the program names could be any code, so it is never
 * run. */
static char *trusted_loader(void)
{
	const Elf64_Phdr *segment;
	struct pms_image self;
	char *path = NULL;

	if (pms_elf_open(&self, "/proc/self/exe") &&
	    (segment = pms_image_segment(&self, PT_INTERP)))
		path = format_text("%s", (const char *)self.file + segment->p_offset);
	pms_elf_close(&self);
	return path;
}

/* The loader runs a DT_AUDIT library even when it only lists dependencies. */
static bool has_auditor(const struct pms_dynamic *dynamic)
{
	for (size_t i = 0; i < dynamic->entry_count; i++)
		if (dynamic->entries[i].d_tag == DT_AUDIT ||
		    dynamic->entries[i].d_tag == DT_DEPAUDIT)
			return true;
	return false;
}

/* Starts the loader as ldd would, and returns its output. */
static FILE *start_listing(const struct program_file *program, pid_t *child)
{
	const char *search = getenv("LD_LIBRARY_PATH");
	char *arguments[] = {trusted_loader(), program->real_path, NULL};
	char *environment[] = {"LD_TRACE_LOADED_OBJECTS=1",
			       format_text("LD_LIBRARY_PATH=%s", search ? search : ""), NULL};
	posix_spawn_file_actions_t actions;
	FILE *output = NULL;
	int ends[2];

	if (arguments[0] && pipe2(ends, O_CLOEXEC) == 0) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
		posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
		if (posix_spawn(child, arguments[0], &actions, NULL, arguments, environment) == 0)
			output = checked(fdopen(ends[0], "r"));
		else
			close(ends[0]);
		posix_spawn_file_actions_destroy(&actions);
		close(ends[1]);
	}
	free(arguments[0]);
	free(environment[1]);
	return output;
}

/* A line is "NAME => PATH (ADDRESS)", "PATH (ADDRESS)" or "NAME => not found". */
static struct program_file *open_listed(char *line)
{
	char *arrow = strstr(line, " => "), *address = strrchr(line, '(');

	if (arrow && !address) {
		*arrow = '\0';
		complain("%s: not listed: the loader cannot find it; set LD_LIBRARY_PATH",
			 pms_trim(line));
	}
	if (!address)
		return NULL;
	*address = '\0';
	line = pms_trim(arrow ? arrow + strlen(" => ") : line);
	return arrow || strchr(line, '/') ? program_file_open(line, false) : NULL;
}

static void add_libraries(struct program_file *program)
{
	struct program_file *last = program;
	char *line = NULL;
	size_t size = 0;
	FILE *output;
	pid_t child;

	if (has_auditor(&program->object.dynamic) || !(output = start_listing(program, &child))) {
		complain(
			"%s: its libraries are not listed: the loader could not be asked without running its code; name each library in its place",
			program->path);
		return;
	}
	while (getline(&line, &size, output) > 0)
		if ((last->next = open_listed(line)))
			last = last->next;
	free(line);
	fclose(output);
	waitpid(child, NULL, 0);
}

static bool needs_libraries(const struct pms_dynamic *dynamic)
{
	for (size_t i = 0; i < dynamic->entry_count; i++)
		if (dynamic->entries[i].d_tag == DT_NEEDED)
			return true;
	return false;
}

struct program_file *program_files_open(const char *command)
{
	char *path = program_find(command);
	struct program_file *program = program_file_open(path ? path : command, true);

	free(path);
	if (program && needs_libraries(&program->object.dynamic))
		add_libraries(program);
	return program;
}

void program_files_close(struct program_file *files)
{
	for (struct program_file *next; files; files = next) {
		next = files->next;
		debug_close(files->debug);
		pms_object_close(&files->object);
		pms_elf_close(&files->object.image);
		free(files->path);
		free(files->real_path);
		free(files);
	}
}

void program_file_fetch_symbols(struct program_file *file)
{
	struct pms_object *object = &file->object;

	/* Opening the debug information leaves it in the cache, where the library looks too. */
	if (debug_file_has_server() && !pms_elf_symbols(&object->file).count &&
	    !object->debug.file && debug_open(file)) {
		pms_object_close(object);
		pms_object_open(object, file->path);
	}
}

struct pms_targets program_file_choose(struct program_file *file, struct pms_matcher *matcher)
{
	struct pms_targets targets = {0};

	if (!pms_matcher_covers(matcher, &file->names))
		return targets;
	if (pms_matcher_wants_symbols(matcher, &file->names))
		program_file_fetch_symbols(file);
	if (!pms_matcher_select(matcher, &file->object, &file->names, &targets, matcher->pool))
		checked(NULL);
	return targets;
}
