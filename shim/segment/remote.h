/*
 * How the tool changes the hooks of a running process. It borrows a thread with ptrace, and makes
 * it call pmshim_remote.serve(). The library plans and builds stubs, but changes no code: it lists
 * the edits, and the tool makes them while every thread is stopped. The tool then sends
 * PMS_REMOTE_SETTLE, until no edits are left.
 *
 * Each call begins by reading from the code which patches are in, so the tool may die at any point.
 */
#pragma once

#include "arch/arch.h"

#define PMS_REMOTE_SYMBOL "pmshim_remote"
/* Changes with any structure of this file. */
#define PMS_REMOTE_VERSION PACKAGE_VERSION " remote 2"
/* The tool loads the library by a path that holds this, which tells it to wait for a call. */
#define PMS_REMOTE_PATH_MARK "/././"
#define PMS_REMOTE_STACK (640 * PMS_KIB)

enum pms_remote_verb {
	PMS_REMOTE_HOOK,
	PMS_REMOTE_UNHOOK, /* the items, or with none, everything */
	PMS_REMOTE_ATTACH, /* starts the library if need be, and hooks */
	PMS_REMOTE_UNDO,   /* removes what the HOOK or ATTACH with this id added */
	PMS_REMOTE_SETTLE,
};

enum pms_remote_result {
	PMS_REMOTE_BUSY, /* a module is being loaded; call again */
	PMS_REMOTE_DONE,
	PMS_REMOTE_REFUSED, /* the messages say why */
};

/* A change for the tool to make. */
struct pms_remote_edit {
	uint64_t at;
	/* Where a stub runs the instructions that this displaces, or 0 if it displaces none. */
	uint64_t resume;
	uint64_t name; /* the address of the function's name, or 0 */
	uint8_t size;
	uint8_t from[PMS_EDIT_MAX], to[PMS_EDIT_MAX];
};

/* It lies in memory that the tool has mapped, above a stack of PMS_REMOTE_STACK bytes. */
struct pms_remote_call {
	/* From the tool. */
	uint32_t verb;
	uint8_t detail, callgraph;
	uint8_t may_match_nothing;
	uint8_t keeps;	       /* ATTACH: no tool waits to remove the hooks */
	uint8_t only_if_fresh; /* ATTACH: if other hooks are in, change nothing */
	uint64_t id, slower_than;
	uint64_t edited_ns; /* SETTLE: when the edits were made, since 1970 */
	/*
	 * The address of the items. For ATTACH, `events` is that of a packed struct pms_request,
	 * and the items are followed by NAME=VALUE strings and an empty one.
	 */
	uint64_t text, events;

	/* From the library. */
	uint32_t result;
	/* While this is set, the tool may take the thread back, and serve() never returns. */
	uint32_t is_waiting;
	uint64_t serial; /* the edits are valid while pmshim_remote.serial equals this */
	uint64_t edits, edit_count;
	uint32_t count;	     /* of the functions that the items hooked or unhooked */
	uint32_t is_fresh;   /* ATTACH: no other hooks were in, so the figures may be reset */
	char messages[4096]; /* lines */
};

struct pms_remote {
	char version[48];  /* first, in every version */
	uint32_t is_ready; /* the loader has run the constructor, and the rest may be used */
	void (*serve)(struct pms_remote_call *call);
	const uint64_t *serial;
	/* For finding the call site that a thunk on a stack stands for. */
	const void *thunks;
	const uintptr_t *sites;
};
