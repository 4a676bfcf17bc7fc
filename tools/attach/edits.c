#include "attach/edits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "attach/frames.h"
#include "attach/regset.h"
#include "attach/tracee.h"
#include "live/proc.h"
#include "rt/sort.h"
#include "rt/sys.h"
#include "tool.h"

#define EDITS_MAX (4 * PMS_MIB)
#define FIRST_STOP_LIMIT_NS 20000000
#define STRAGGLER_NS (2 * PMS_NS_PER_SECOND)
#define CHUNK 4096

struct world {
	struct target *target;
	struct tracee *threads; /* the main thread is stopped last, and released first */
	size_t count;
	struct pids seen;
};

/* The edit that an address was last found to be inside. */
struct search {
	const struct edits *edits;
	const struct pms_remote_edit *found;
};

bool edits_read(struct edits *edits, const struct target *target,
		const struct pms_remote_call *call)
{
	uint64_t end = 0;

	free(edits->items);
	*edits = (struct edits){.serial_at = edits->serial_at,
				.serial = call->serial,
				.stop_limit_ns = FIRST_STOP_LIMIT_NS};
	if (call->edit_count > EDITS_MAX)
		return false;
	edits->count = call->edit_count;
	edits->items = checked(calloc(edits->count + 1, sizeof(*edits->items)));
	/* If another call has freed them since, the serial has changed too. */
	if (!target_read(target, call->edits, edits->items, edits->count * sizeof(*edits->items)))
		return false;
	for (const struct pms_remote_edit *edit = edits->items; edit < edits->items + edits->count;
	     edit++) {
		if (edit->at < end || !edit->size || edit->size > PMS_EDIT_MAX ||
		    __builtin_add_overflow(edit->at, edit->size, &end))
			return false;
	}
	return true;
}

static enum outcome seize_new_threads(struct world *world)
{
	struct pids tasks = proc_tasks(world->target->pid);
	enum outcome outcome = OUTCOME_DONE;

	for (size_t i = tasks.count; i-- && outcome == OUTCOME_DONE;) {
		struct tracee tracee;

		if (pids_have(&world->seen, tasks.items[i]))
			continue;
		pids_add(&world->seen, tasks.items[i]);
		outcome = tracee_seize(world->target, &tracee, tasks.items[i]);
		if (outcome == OUTCOME_DONE) {
			LENGTHEN(world->threads, world->count, world->count + 1);
			world->threads[world->count - 1] = tracee;
		} else if (outcome == OUTCOME_ENDED) {
			outcome = OUTCOME_DONE;
		}
	}
	free(tasks.items);
	return outcome;
}

/* A thread may start another before it stops, so this repeats until there is no new one. */
static enum outcome stop_world(struct world *world, uint64_t deadline)
{
	for (size_t next = 0;;) {
		size_t seen = world->seen.count;
		enum outcome outcome = seize_new_threads(world);

		if (outcome != OUTCOME_DONE || seen == world->seen.count)
			return outcome;
		for (; next < world->count; next++) {
			struct tracee *thread = &world->threads[next];
			enum stop stop = tracee_await(world->target, thread, deadline);

			if (stop == STOP_GONE)
				thread->tid = 0;
			if (stop == STOP_NOT_YET)
				return target_postpone(
					world->target,
					"thread %d would not stop, as when it waits for a disk or for a vfork child; try again later",
					thread->tid);
		}
	}
}

/* A thread that is slow to stop is still awaited, because its system call may need a restart. */
static void release_world(struct world *world)
{
	uint64_t deadline = tracer_now() + STRAGGLER_NS;

	for (size_t left = world->count; left;) {
		left = 0;
		for (size_t i = world->count; i--;) {
			struct tracee *thread = &world->threads[i];

			if (thread->tid && !thread->is_stopped &&
			    tracee_await(world->target, thread, 0) == STOP_NOT_YET) {
				left += tracer_now() < deadline;
			} else {
				tracee_release(thread);
				thread->tid = 0;
			}
		}
		if (left)
			pms_sys_sleep_us(100);
	}
	free(world->threads);
	free(world->seen.items);
}

/* Whether the address is past the start of instructions that a jump is to replace. */
static bool is_inside(uint64_t address, void *data)
{
	struct search *search = data;
	const struct edits *edits = search->edits;
	size_t rank = address <= edits->items->at ? 0
						  : pms_rank(edits->items, edits->count,
							     sizeof(*edits->items), address - 1);
	const struct pms_remote_edit *edit = rank ? &edits->items[rank - 1] : NULL;

	if (!edit || !edit->resume || address - edit->at >= edit->size)
		return false;
	search->found = edit;
	return true;
}

/* The stub's copy serves as well as the original, if nothing before this point had to be adjusted.
 */
static bool move_to_stub(const struct target *target, struct tracee *thread,
			 const struct pms_remote_edit *edit)
{
	size_t offset = cpu_pc(&thread->registers) - edit->at;
	uint8_t copy[PMS_EDIT_MAX];

	if (!target_read(target, edit->resume, copy, offset) ||
	    memcmp(copy, edit->from, offset) != 0)
		return false;
	cpu_set_pc(&thread->registers, edit->resume + offset);
	return regset_put(thread->tid, NT_PRSTATUS, &thread->registers, sizeof(thread->registers));
}

/* A match on the stack may be a stale word. Unwinding tells, if it reaches the thread's start. */
static bool is_clear(const struct target *target, struct tracee *thread, struct search *search)
{
	static struct frames frames;
	cpu_registers registers = thread->registers;
	struct scan scan;

	if (is_inside(cpu_pc(&registers), search) && !move_to_stub(target, thread, search->found))
		return false;
	scan = frames_scan(target, &thread->registers, is_inside, search);
	if (!scan.found && !scan.may_be_more)
		return true;
	frames_unwind(target, &registers, &frames);
	for (size_t i = 1; i < frames.count; i++)
		if (is_inside(frames.items[i].pc, search))
			return false;
	return frames.is_complete || !scan.found;
}

static enum outcome check_threads(struct world *world, const struct edits *edits)
{
	struct search search = {.edits = edits};
	bool displaces = false;
	char name[100] = "";

	for (size_t i = 0; i < edits->count; i++)
		displaces |= edits->items[i].resume && cpu_patches_several;
	for (size_t i = 0; displaces && i < world->count; i++) {
		struct tracee *thread = &world->threads[i];

		if (!thread->tid || is_clear(world->target, thread, &search))
			continue;
		if (search.found)
			target_read(world->target, search.found->name, name, sizeof(name) - 1);
		return target_postpone(
			world->target,
			"thread %d stayed in the first instructions of %s, or in a call from them; leave that function out with '!'",
			thread->tid, *name ? name : "a function");
	}
	return OUTCOME_DONE;
}

/* Edits that lie close together take one read and one write. Returns how many those are. */
static size_t count_nearby(const struct pms_remote_edit *edits, size_t left, size_t *size)
{
	uint64_t end = pms_round_down(edits->at, CHUNK) + CHUNK;
	size_t count = 1;

	while (count < left && edits[count].at + edits[count].size <= end)
		count++;
	*size = edits[count - 1].at + edits[count - 1].size - edits->at;
	return count;
}

static enum outcome write_nearby(struct target *target, const struct pms_remote_edit *edits,
				 size_t count, size_t size)
{
	const struct proc_mapping *mapping = target_mapping_at(target, edits->at);
	uint8_t code[CHUNK];

	if (!mapping || !mapping->is_code || mapping->is_shared)
		return target_refuse(
			target,
			"its code at %#lx is not in a private mapping, and cannot be changed; preload the library",
			edits->at);
	if (!target_read(target, edits->at, code, size))
		return OUTCOME_DONE;
	for (const struct pms_remote_edit *edit = edits; edit < edits + count; edit++) {
		if (memcmp(code + (edit->at - edits->at), edit->from, edit->size) != 0)
			return target_refuse(
				target,
				"something else has changed its code at %#lx; remove that breakpoint or uprobe",
				edit->at);
		memcpy(code + (edit->at - edits->at), edit->to, edit->size);
	}
	if (!target_write(target, edits->at, code, size))
		return target_refuse(
			target,
			"the kernel would not change its code: %s; preload the library, or boot without proc_mem.force_override=never",
			strerror(errno));
	return OUTCOME_DONE;
}

static bool are_current(const struct edits *edits, const struct target *target)
{
	uint64_t serial;

	return target_read(target, edits->serial_at, &serial, sizeof(serial)) &&
	       serial == edits->serial;
}

enum outcome edits_make(struct edits *edits, struct target *target)
{
	struct world world = {.target = target};
	uint64_t start = tracer_now();
	enum outcome outcome = stop_world(&world, start + edits->stop_limit_ns);

	if (outcome == OUTCOME_AGAIN)
		edits->stop_limit_ns = PMS_MIN(2 * edits->stop_limit_ns, STRAGGLER_NS);
	if (outcome == OUTCOME_DONE && are_current(edits, target)) {
		outcome = check_threads(&world, edits);
		for (size_t i = 0, count, size; outcome == OUTCOME_DONE && i < edits->count;
		     i += count) {
			count = count_nearby(edits->items + i, edits->count - i, &size);
			outcome = write_nearby(target, edits->items + i, count, size);
		}
		edits->made_ns = pms_sys_clock_ns(CLOCK_REALTIME);
	}
	release_world(&world);
	edits->held_ns = tracer_now() - start;
	return outcome;
}
