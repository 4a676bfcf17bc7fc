/* A program and its libraries, read from disk. None of their code is run. */
#pragma once

#include "plan/select.h"

struct program_file {
	struct program_file *next;
	char *path, *real_path;
	struct pms_module_names names;
	struct pms_object object;
	struct debug_info *debug; /* see debug_open() */
};

/* The program comes first; it may be a library. NULL after one line that says why. */
struct program_file *program_files_open(const char *command);
void program_files_close(struct program_file *files);

/* Chooses as the library would. The program must come first. */
struct pms_targets program_file_choose(struct program_file *file, struct pms_chooser *chooser);
