/*
 * What the library asks `pmshim run` about a module: only the tool reads debug information or uses
 * the network, and only the library knows which modules are loaded.
 *
 * PMSHIM_RESOLVER's first line is a directory. The library writes a question to the FIFO in it, and
 * waits for the file that the question's key names. An answer has two lines for each item that
 * needs debug information: its text, and the items that replace it. The rest of the variable is the
 * answer for the program and its libraries, for a process that cannot reach the tool.
 */
#pragma once

#include "rt/base.h"

#define PMS_QUESTION_FIFO "%s/questions"
#define PMS_ANSWER_FILE "%s/%016lx"

/* It is no larger than PIPE_BUF, so that it is written whole. */
struct pms_question {
	uint64_t key, device, inode;
	bool is_program;
	bool wants_symbols; /* the tool is to put its debug file in debuginfod's cache */
	char name[256], path[3800];
};
