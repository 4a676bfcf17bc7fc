/*
 * Turns registers and a copy of a stack into the functions that were running, with libunwind's
 * remote accessors. Unwind tables are read from the modules' files, so the process may have ended.
 * Code without unwind tables, such as a JIT compiler's, is passed by its frame pointer.
 */
#pragma once

#include "explore/space.h"

#define STACK_DEPTH_MAX 1024

struct stack_copy {
	struct registers registers;
	const char *bytes; /* from the stack pointer up */
	size_t size;
	uint64_t time;
	bool may_be_borrowed; /* the tool was making a thread of the process work for it */
};

struct call_stack {
	struct code_function *functions[STACK_DEPTH_MAX]; /* from the innermost; none of pmshim's */
	size_t count;
	bool is_complete;  /* it reaches the start of the thread */
	bool is_in_pmshim; /* the library was running, or had called libc */
	bool is_in_hooked_call;
};

/* One for each address space. All zeros at first. */
struct unwinder {
	void *cache; /* libunwind's address space */
	uint64_t serial;
	/* Where the library keeps its thunks and their call sites, and those read so far. */
	uint64_t thunks, sites;
	struct known_site *known_sites;
	uint64_t *stubs; /* an address in each, sorted */
	size_t stub_count;
};

void unwind_stack(struct unwinder *unwinder, struct space *space, const struct stack_copy *copy,
		  struct call_stack *stack);
/* A stub lies in anonymous memory, and would otherwise be taken for JIT code. */
void unwinder_add_stub(struct unwinder *unwinder, uint64_t address);
/* For a forked child. */
void unwinder_inherit(struct unwinder *child, const struct unwinder *parent);
void unwinder_free(struct unwinder *unwinder);
