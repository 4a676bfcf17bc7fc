/* The modules that samples fall in, and the functions at their addresses. A module's file is opened
 * when it is first needed. Modules and functions last until code_free(). */
#pragma once

#include "elf/cfi.h"
#include "explore/frame_index.h"
#include "explore/inlines.h"
#include "inspect/program_file.h"
#include "model/hash.h"
#include "plan/runtimes.h"

enum module_role {
	MODULE_PROGRAM, /* the program, or a library that it chose */
	MODULE_SYSTEM,	/* libc, the loader and the like */
	MODULE_PMSHIM,	/* the library, and the stubs that it makes */
	MODULE_JIT,	/* anonymous memory */
};

struct code_module {
	UT_hash_handle hh;
	uint64_t inode;
	const char *path;

	enum module_role role;
	uint64_t mapped_ns; /* when it was first seen, since 1970 */
	/* Set by module_open(). */
	const char *name;
	bool was_tried, is_open;
	const char *refusal; /* why none of its functions is hooked, or NULL */
	const struct pms_runtime *runtime;
	struct program_file file;
	struct frame_index frames;
	bool knows_inlines;
	struct inlines *inlines;
};

enum function_kind {
	FUNCTION_NAMED,
	FUNCTION_INLINED,
	FUNCTION_UNNAMED, /* all the code of a module that no symbol covers */
	FUNCTION_MARK,	  /* stands in a path for frames that are missing, and has no module */
};

struct code_function {
	UT_hash_handle hh;
	struct code_module *module;
	const char *symbol;
	uint64_t address, kind;

	const char *name;
	const char *refusal; /* why it is not hooked, or NULL if it can be */
	uint32_t size;
	/* Once it has passed the budget: the CPU time at which to try again, and the last wait. */
	uint64_t retry_ns, pause_ns;
	uint64_t last_sample; /* the serial number of the last sample that it was in */
};

/* What is at one address of a module. */
struct location {
	UT_hash_handle hh;
	const struct code_module *module;
	uint64_t address;

	bool has_unwind_table;
	/* Whether the table says no more than `rule` does. */
	bool has_plain_rule;
	struct pms_cfa rule;
	/* The function, and then those inlined into it, from the outermost. */
	size_t count;
	struct code_function **functions;
};

struct code {
	struct code_module *modules;
	struct code_function *functions;
	struct location *locations;
	struct code_text *texts;
};

/* Interns the string. */
const char *code_text(struct code *code, const char *text);
/* `path` is as the kernel gives it. */
struct code_module *code_module(struct code *code, const char *path, uint64_t inode);
/* Tries once to open its file, as process `pid` sees it. Returns `is_open`. */
bool module_open(struct code *code, struct code_module *module, int pid);

/* `address` is as in the file. The result is valid until the next call. */
struct location *code_locate(struct code *code, struct code_module *module, uint64_t address);
/* Only the first of those functions. */
struct code_function *code_function_at(struct code *code, struct code_module *module,
				       uint64_t address);
/* A function of JIT code; with NULL, the code that has no name. */
struct code_function *code_jit_function(struct code *code, struct code_module *module,
					const char *name);
struct code_function *code_mark(struct code *code, const char *name);
void code_free(struct code *code);
