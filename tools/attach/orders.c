#include "attach/orders.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "attach/borrow.h"
#include "attach/edits.h"
#include "attach/items.h"
#include "attach/load.h"
#include "attach/refusals.h"
#include "live/proc.h"
#include "live/snapshot.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

#define PATIENCE_SECONDS 5
#define LOCK_SECONDS 60
#define FIRST_PAUSE_US 200
#define LONGEST_PAUSE_US 50000
#define ROUNDS_MAX 100

struct session {
	struct target target;
	struct order *order;
	struct pms_remote remote;
	char *text; /* the items, and for ATTACH the settings */
	size_t text_size;

	struct pms_remote_call call; /* the next, and then its answer */
	struct edits edits;
	struct borrowed thread;
};

/* The lock is on the process's memory, so only those who may trace it can hold it. */
static enum outcome open_and_lock(struct target *target)
{
	uint64_t deadline = tracer_now() + LOCK_SECONDS * PMS_NS_PER_SECOND;
	enum outcome outcome = refusals_open(target);
	bool has_waited = false;

	while (outcome == OUTCOME_DONE && flock(target->memory, LOCK_EX | LOCK_NB) < 0 &&
	       errno == EWOULDBLOCK) {
		if (tracer_now() > deadline)
			return target_refuse(
				target,
				"another pmshim has been changing its hooks for a minute; end or continue that one");
		has_waited = true;
		usleep(1000);
	}
	if (has_waited)
		target_survey(target);
	return outcome;
}

/* Repeats a step until it finds a safe moment. An exec ends it at once, with OUTCOME_AGAIN. */
static enum outcome persist(struct session *session, enum outcome (*step)(void *))
{
	int seconds = session->order->patience_seconds ? session->order->patience_seconds
						       : PATIENCE_SECONDS;
	uint64_t deadline = tracer_now() + seconds * PMS_NS_PER_SECOND;
	struct target *target = &session->target;
	enum outcome outcome;

	for (unsigned pause = FIRST_PAUSE_US;
	     (outcome = tracer_run(step, session)) == OUTCOME_AGAIN && target_is_unchanged(target);
	     pause = PMS_MIN(pause + pause / 4, LONGEST_PAUSE_US)) {
		if (tracer_now() > deadline)
			return target_refuse(target, "no safe moment came in %d s: %s", seconds,
					     target->obstacle);
		usleep(pause);
		target_survey(target);
	}
	return outcome;
}

static enum outcome check_step(void *data)
{
	struct session *session = data;

	return refusals_check(&session->target, session->order->keeps);
}

/* A tool that was killed may have left a thread loading it, which is why this looks again. */
static enum outcome load_step(void *data)
{
	struct session *session = data;

	session->order->loaded = !session->target.library;
	return session->target.library ? OUTCOME_DONE : load_library(&session->target);
}

static enum outcome meet_library(struct session *session)
{
	struct target *target = &session->target;
	struct pms_remote *remote = &session->remote;
	uint64_t address;

	if (!target->library)
		return target_postpone(target, "the library has gone from it; attach again");
	address = target_symbol(target, target->library, PMS_REMOTE_SYMBOL, NULL);
	if (!target_is_unchanged(target))
		return target_postpone(target, "it kept running other programs; try again later");
	if (!address || !target_read(target, address, remote, sizeof(*remote)) ||
	    strncmp(remote->version, PMS_REMOTE_VERSION, sizeof(remote->version)) != 0)
		return target_refuse(
			target,
			"it has another version of libpmshim.so; use the pmshim that came with that, or restart it");
	if (!remote->is_ready)
		return target_postpone(target, "the library has not finished loading; try again");
	session->edits.serial_at = (uintptr_t)remote->serial;
	target->sites = (uintptr_t)remote->sites;
	target->thunks = (uintptr_t)remote->thunks;
	return OUTCOME_DONE;
}

static enum outcome call_step(void *data)
{
	struct session *session = data;
	struct target *target = &session->target;
	struct borrowed *thread = &session->thread;
	struct pms_remote_call call = session->call;
	size_t events_size = call.verb == PMS_REMOTE_ATTACH ? sizeof(struct pms_request) : 0;
	enum outcome outcome = meet_library(session);

	if (outcome == OUTCOME_DONE)
		outcome = borrow_begin(thread, target,
				       sizeof(call) + events_size + session->text_size);
	if (outcome != OUTCOME_DONE)
		return outcome;
	call.events = thread->data + sizeof(call);
	call.text = call.events + events_size;
	if (target_write(target, thread->data, &call, sizeof(call)) &&
	    target_write(target, call.events, session->order->events, events_size) &&
	    target_write(target, call.text, session->text, session->text_size))
		borrow_call_until(thread, (uintptr_t)session->remote.serve, thread->data,
				  thread->data + offsetof(struct pms_remote_call, is_waiting));
	target_read(target, thread->data, &call, sizeof(call));
	outcome = borrow_end(thread);
	if (outcome == OUTCOME_DONE && call.result == PMS_REMOTE_BUSY)
		return target_postpone(target, "it was always loading a module; try again later");
	if (outcome == OUTCOME_DONE)
		session->call = call;
	return outcome;
}

static enum outcome edit_step(void *data)
{
	struct session *session = data;

	return edits_make(&session->edits, &session->target);
}

static enum outcome ask(struct session *session, struct pms_remote_call call)
{
	char *rest = session->call.messages, *line;
	enum outcome outcome;

	session->call = call;
	outcome = persist(session, call_step);
	if (outcome != OUTCOME_DONE)
		return outcome;
	rest[sizeof(call.messages) - 1] = '\0';
	while ((line = strsep(&rest, "\n")))
		if (*line && (!session->order->is_quiet || session->call.result != PMS_REMOTE_DONE))
			complain("pid %d: %s", session->target.pid, line);
	return session->call.result == PMS_REMOTE_DONE ? OUTCOME_DONE : OUTCOME_FAILED;
}

/* Makes the edits that the library lists, until it lists none. With an id, it then counts hooks. */
static enum outcome settle(struct session *session, uint64_t id)
{
	struct edits *edits = &session->edits;
	enum outcome outcome = OUTCOME_DONE;

	for (int round = 0; outcome == OUTCOME_DONE && session->call.edit_count; round++) {
		if (round == ROUNDS_MAX)
			return target_refuse(
				&session->target,
				"it kept unloading modules while its code was to be changed; try again later");
		target_survey(&session->target);
		if (edits_read(edits, &session->target, &session->call))
			outcome = persist(session, edit_step);
		for (size_t i = 0; session->order->on_edit && i < edits->count; i++)
			session->order->on_edit(session->order->context, &edits->items[i]);
		if (outcome == OUTCOME_DONE && session->order->is_verbose)
			complain("pid %d: %zu change%s to its code stopped it for %lu us",
				 session->target.pid, edits->count, plural(edits->count),
				 edits->held_ns / 1000);
		if (outcome == OUTCOME_DONE)
			outcome =
				ask(session, (struct pms_remote_call){.verb = PMS_REMOTE_SETTLE,
								      .id = id,
								      .edited_ns = edits->made_ns});
	}
	return outcome;
}

/* The library has no hooks in, but may hold the figures of an earlier attach. */
static void forget_figures(int pid)
{
	struct segments found = segments_of_process(pid, false, true);
	const char *problem = found.count ? snapshot_reset(found.items) : NULL;

	if (problem)
		complain("pid %d: %s", pid, problem);
	segments_free(&found);
}

/* Rates are over the time since the hooks went in, and not since the library was started. */
static void start_clock(int pid, uint64_t now)
{
	struct segments found = segments_of_process(pid, false, true);

	if (found.count && now)
		found.items->header->started_ns = now;
	segments_free(&found);
}

static enum outcome give(struct session *session)
{
	struct order *order = session->order;
	bool adds = order->verb == PMS_REMOTE_HOOK || order->verb == PMS_REMOTE_ATTACH;
	enum outcome outcome =
		ask(session, (struct pms_remote_call){.verb = order->verb,
						      .detail = order->detail,
						      .slower_than = order->slower_than,
						      .callgraph = order->callgraph,
						      .keeps = order->keeps,
						      .only_if_fresh = order->only_if_fresh,
						      .may_match_nothing = order->may_match_nothing,
						      .id = order->id});
	bool has_answered = session->call.result != PMS_REMOTE_BUSY;

	order->is_fresh = session->call.is_fresh;
	order->count = session->call.count;
	if (outcome == OUTCOME_DONE && order->is_fresh && !order->loaded)
		forget_figures(session->target.pid);
	if (outcome == OUTCOME_DONE)
		outcome = settle(session, adds ? order->id : 0);
	if (outcome == OUTCOME_DONE && order->is_fresh)
		start_clock(session->target.pid, session->edits.made_ns);
	if (adds)
		order->count = session->call.count;
	if (outcome == OUTCOME_FAILED && adds && has_answered &&
	    ask(session, (struct pms_remote_call){.verb = PMS_REMOTE_UNDO, .id = order->id}) ==
		    OUTCOME_DONE)
		settle(session, 0);
	return outcome;
}

/* Besides its own variables, the library reads those that say where debuginfod's cache is. */
static bool is_for_library(const char *variable)
{
	return pms_starts_with(variable, "PMSHIM_") || pms_starts_with(variable, "HOME=") ||
	       pms_starts_with(variable, "XDG_CACHE_HOME=") ||
	       pms_starts_with(variable, "DEBUGINFOD_CACHE_PATH=");
}

static bool compose_text(struct session *session)
{
	const struct order *order = session->order;
	const char *symbols = pms_setting_name(PMS_SET_SYMBOLS);
	char *items = items_resolve(&session->target, order->items ? order->items : "");
	FILE *out;

	if (!items)
		return false;
	free(session->text);
	out = checked(open_memstream(&session->text, &session->text_size));
	fprintf(out, "%s%c", items, 0);
	if (order->verb == PMS_REMOTE_ATTACH)
		fprintf(out, "%s=%s%c", symbols, items, 0);
	for (char **variable = order->environment; variable && *variable; variable++)
		if (is_for_library(*variable) && !pms_starts_with(*variable, symbols))
			fprintf(out, "%s%c", *variable, 0);
	fputc(0, out);
	fclose(out);
	free(items);
	return true;
}

static enum outcome try_order(struct session *session)
{
	struct target *target = &session->target;
	enum outcome outcome = open_and_lock(target);

	if (outcome == OUTCOME_DONE && !target->library &&
	    session->order->verb != PMS_REMOTE_ATTACH)
		return target_refuse(
			target,
			"it is not running under pmshim; begin with 'pmshim attach %d --keep'",
			target->pid);
	if (outcome == OUTCOME_DONE)
		outcome = persist(session, check_step);
	if (outcome == OUTCOME_DONE && !compose_text(session))
		return OUTCOME_FAILED;
	if (outcome == OUTCOME_DONE && !target->library) {
		outcome = persist(session, load_step);
		target_survey(target);
	}
	return outcome == OUTCOME_DONE ? give(session) : outcome;
}

enum outcome order_give(int pid, struct order *order)
{
	struct session *session =
		checked(aligned_alloc(_Alignof(struct session), sizeof(*session)));
	enum outcome outcome = OUTCOME_AGAIN;

	*session = (struct session){.target.pid = pid, .order = order};
	if (!order->id && order->verb != PMS_REMOTE_UNHOOK)
		order->id = pms_sys_clock_ns(CLOCK_REALTIME);
	/* A process that has just been started may run several programs, one after another. */
	for (int round = 0; outcome == OUTCOME_AGAIN && round < ROUNDS_MAX; round++) {
		usleep(round * 100);
		outcome = try_order(session);
		target_close(&session->target);
	}
	if (outcome == OUTCOME_AGAIN)
		outcome = target_refuse(&session->target, "%s", session->target.obstacle);
	free(session->text);
	free(session->edits.items);
	free(session);
	return outcome;
}

bool order_finds_library(int pid)
{
	struct target target = {.pid = pid};
	bool found;

	if (target_open(&target) == 0)
		target_survey(&target);
	found = target.library;
	target_close(&target);
	return found;
}

static bool give_copy(int pid, struct order order, bool may_have_ended)
{
	enum outcome outcome = order_give(pid, &order);

	if (outcome == OUTCOME_ENDED && !may_have_ended)
		complain(
			"pid %d: there is no such process; 'pmshim top' lists those that run under pmshim",
			pid);
	if (outcome == OUTCOME_DONE && order.is_verbose)
		complain("pid %d: %u function%s %s", pid, order.count, plural(order.count),
			 order.verb == PMS_REMOTE_HOOK ? "hooked" : "unhooked");
	return outcome == OUTCOME_DONE || (outcome == OUTCOME_ENDED && may_have_ended);
}

/*
 * The children are listed last, so that none is forked from the old code unseen. One may have
 * inherited the change, or run another program, so only the first process has to match the items.
 */
bool order_give_all(int pid, bool children, const struct order *order)
{
	bool is_launcher = children && !order_finds_library(pid);
	struct order next = *order;
	struct pids family = {0};
	bool good = true;

	if (!is_launcher && !give_copy(pid, next, false))
		return false;
	next.may_match_nothing = next.is_quiet = !is_launcher;
	if (children)
		family = proc_family(pid);
	for (size_t i = 1; i < family.count; i++) {
		if (family.items[i] != getpid() && order_finds_library(family.items[i])) {
			good &= give_copy(family.items[i], next, true);
			next.may_match_nothing = next.is_quiet = true;
		}
	}
	free(family.items);
	return next.may_match_nothing ? good : give_copy(pid, next, false);
}

bool order_undo(int pid, struct order order)
{
	order.verb = PMS_REMOTE_UNDO;
	if (!order_finds_library(pid) || order_give(pid, &order) != OUTCOME_FAILED)
		return true;
	complain("pid %d: its hooks are still in; run 'pmshim ctl %d unhook'", pid, pid);
	return false;
}
