/*
 * Changes the hooks of a running process: what the rest of the tool calls. A call takes some
 * milliseconds, of which the process's threads are stopped for less than one. It starts a thread,
 * so do not fork meanwhile. The process may be the tool's own child; its exit is not collected.
 */
#pragma once

#include "attach/target.h"
#include "segment/remote.h"
#include "segment/request.h"

struct order {
	enum pms_remote_verb verb;
	/* As in PMSHIM_SYMBOLS. NULL is every hook to UNHOOK, and otherwise every function. */
	const char *items;
	/* HOOK and ATTACH: these are added to the process's own settings. */
	bool detail;
	uint64_t slower_than;
	enum pms_callgraph callgraph;
	bool may_match_nothing; /* HOOK and UNHOOK: that is no failure */
	/* What UNDO names an order by. order_give() chooses one if this is 0. */
	uint64_t id;
	/* ATTACH: used if the library has no hooks in, and was not preloaded. */
	char **environment;		  /* the settings */
	const struct pms_request *events; /* from control_prepare() */
	bool keeps;			  /* the process writes its own report when it ends */
	bool only_if_fresh;		  /* a process that has other hooks in is left as it is */
	bool is_quiet, is_verbose; /* the first leaves out all but the reason for a failure */
	int patience_seconds; /* how long a step may wait for a safe moment; 0 for the default */
	/* If set, it is told of each change to the code. */
	void (*on_edit)(void *context, const struct pms_remote_edit *edit);
	void *context;

	/* Results. */
	unsigned count; /* of the functions that were hooked or unhooked */
	bool is_fresh;	/* ATTACH: the settings were used */
	bool loaded;	/* ATTACH: the library was not there before */
};

/* Returns OUTCOME_DONE, OUTCOME_FAILED after printing why, or OUTCOME_ENDED in silence. */
enum outcome order_give(int pid, struct order *order);
/*
 * The same for a HOOK or UNHOOK, and with `children` for each descendant that has the library too.
 * Returns false after printing an error.
 */
bool order_give_all(int pid, bool children, const struct order *order);
/* Whether the library is in the process, be it active or idle. */
bool order_finds_library(int pid);
/* Removes the hooks that were added under order.id, if the process has any. False after printing
 * an error. */
bool order_undo(int pid, struct order order);
