/* A program and its libraries, read from disk. None of their code is run. */
#pragma once

#include "inspect/program_file.h"

/* Opens the program, which may itself be a library, and then its libraries, as a linked list.
 * Returns NULL after printing an error. */
struct program_file *program_files_open(const char *command);
/* The same for one file alone. */
struct program_file *program_file_open(const char *path, bool is_program);
void program_files_close(struct program_file *files);

/* Downloads the debug file of a stripped file, if DEBUGINFOD_URLS names a server. */
void program_file_fetch_symbols(struct program_file *file);
/* The file's functions that the library would select. Call it for the program first. */
struct pms_targets program_file_choose(struct program_file *file, struct pms_matcher *matcher);
