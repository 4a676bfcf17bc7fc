#include "attach/choose.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/arch.h"
#include "attach/frames.h"
#include "attach/regset.h"
#include "live/proc.h"
#include "tool.h"

#define CANDIDATES_MAX 32
#define ROUNDS 50
#define ROUND_US 100
#define RSEQ_SECTION_AT 8 /* rseq_cs, in struct rseq */

/* How much a pause would cost the thread; the lowest is tried first. */
struct candidate {
	uint64_t cost;
	int tid;
};

static int by_cost(const void *a, const void *b)
{
	return ASCENDING(((const struct candidate *)a)->cost, ((const struct candidate *)b)->cost);
}

/*
 * A thread that sleeps, and seldom wakes, is not missed. The main thread comes later among those:
 * while it is traced, a signal that the process ignores can wake another from its wait.
 */
static size_t list_candidates(const struct target *target, struct candidate *candidates)
{
	struct pids threads = proc_threads(target->pid);
	size_t count = PMS_MIN(threads.count, CANDIDATES_MAX);

	for (size_t i = 0; i < count; i++) {
		int tid = threads.items[i * threads.count / count];
		uint64_t cost = proc_status_number(tid, "voluntary_ctxt_switches");

		cost += tid == target->pid ? 100 : 0;
		cost += *proc_status(tid, "State") == 'S' ? 0 : 1ULL << 48;
		candidates[i] = (struct candidate){cost, tid};
	}
	free(threads.items);
	qsort(candidates, count, sizeof(*candidates), by_cost);
	return count;
}

/* A lock is waited for with FUTEX_WAIT; a condition, a semaphore or a thread with its bitset form.
 */
static bool is_waiting(const struct target *target, const cpu_registers *registers)
{
	long number = cpu_pending_syscall(target, registers);

	if (number == SYS_futex)
		return (cpu_second_argument(registers) & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	return tracee_syscall_waits(number);
}

static bool is_at_syscall(const struct target *target, uint64_t pc)
{
	size_t size = cpu_syscall_code.size;
	uint8_t code[16];

	return target_read(target, pc - size, code, 2 * size) &&
	       (memcmp(code, cpu_syscall_code.data, size) == 0 ||
		memcmp(code + size, cpu_syscall_code.data, size) == 0);
}

/* Whether the module holds the allocator that the process uses in place of libc's. */
static bool is_allocator(const struct target *target, const struct target_module *module)
{
	return module && module != target->libc && target_symbol(target, module, "malloc", NULL);
}

static bool is_in_malloc(const struct target *target, uint64_t pc)
{
	static const char *const names[] = {"malloc", "free", "calloc", "realloc", "memalign"};
	uint64_t size = 0;

	for (size_t i = 0; i < PMS_COUNT(names); i++) {
		uint64_t start = target_symbol(target, target->libc, names[i], &size);

		if (pms_within(pc, start, size))
			return true;
	}
	return false;
}

/*
 * Whether a thread that is in libc holds none of its locks: it is in a function that the program
 * called directly, and that makes a system call or, like memcpy, has no frame.
 */
static bool is_in_simple_function(const struct target *target, const struct frames *frames)
{
	const struct frame *top = frames->items;

	return frames->count > 1 && target_module_at(target, top[1].pc) != target->libc &&
	       !is_in_malloc(target, top->pc) &&
	       (is_at_syscall(target, top->pc) || top[1].sp - top->sp == PMS_ARCH_ENTRY_CFA);
}

/* Returns NULL, or where the thread is. Further out, libc has only called the program back. */
static const char *unsafe_place(const struct target *target, const cpu_registers *registers)
{
	static struct frames frames;
	bool waits = is_waiting(target, registers);

	frames_unwind(target, registers, &frames);
	for (const struct frame *frame = frames.items; frame < frames.items + frames.count;
	     frame++) {
		const struct target_module *module = target_module_at(target, frame->pc);

		/* After `ld.so PROGRAM`, and on arm64, the loader's frame is the outermost. */
		if (module && module == target->loader &&
		    (frame == frames.items || frame + 1 < frames.items + frames.count))
			return "in the dynamic loader";
		if (module && module == target->library && (frame == frames.items || !waits))
			return "in pmshim's library";
		if (is_allocator(target, module) && !(waits && module == target->program))
			return "in the allocator";
		/* A server may run for good inside a handler that once interrupted its wait. */
		if (frame->pc == target->sigreturn && !waits)
			return "in a signal handler";
		if (frame->is_interrupted && !is_at_syscall(target, frame->pc))
			return "in a signal handler";
	}
	if (!waits && target_module_at(target, cpu_pc(registers)) == target->libc &&
	    !is_in_simple_function(target, &frames))
		return "in libc, which may hold a lock";
	return NULL;
}

/* The kernel aborts a restartable sequence only if the thread resumes in it at once. */
static bool is_in_restartable_sequence(const struct target *target, const struct tracee *tracee)
{
	/* PTRACE_GET_RSEQ_CONFIGURATION, and the first field of its answer. glibc 2.28 lacks both.
	 */
	enum __ptrace_request get_rseq = (enum __ptrace_request)0x420f;
	uint64_t area = 0;
	struct {
		uint64_t version_and_flags, start, size;
	} section;
	uint64_t address = 0;

	return ptrace(get_rseq, tracee->tid, sizeof(area), &area) > 0 && area &&
	       target_read(target, area + RSEQ_SECTION_AT, &address, sizeof(address)) && address &&
	       target_read(target, address, &section, sizeof(section)) &&
	       pms_within(cpu_pc(&tracee->registers), section.start, section.size);
}

static enum outcome try_thread(struct target *target, int tid, struct tracee *tracee,
			       struct cpu_state *state)
{
	enum outcome outcome = tracee_stop(target, tracee, tid);
	const char *place;

	if (outcome != OUTCOME_DONE)
		return outcome;
	state->registers = tracee->registers;
	place = unsafe_place(target, &tracee->registers);
	if (!place && is_in_restartable_sequence(target, tracee))
		place = "in a restartable sequence";
	if (!place &&
	    (!cpu_save(tid, state) ||
	     ptrace(PTRACE_GETSIGMASK, tid, sizeof(state->signal_mask), &state->signal_mask) < 0))
		place = "using registers that pmshim cannot restore";
	if (!place)
		return OUTCOME_DONE;
	tracee_release(tracee);
	target_postpone(target, "no thread could be borrowed, and thread %d was %s; %s", tid, place,
			*proc_status(tid, "State") == 'T' ? "let the process continue first"
							  : "try again, or preload the library");
	return OUTCOME_ENDED;
}

enum outcome choose_thread(struct target *target, struct tracee *tracee, struct cpu_state *state)
{
	struct candidate candidates[CANDIDATES_MAX];
	size_t count = list_candidates(target, candidates);

	/* These are read now, and not while a thread waits. */
	is_in_malloc(target, 0);
	is_allocator(target, target->program);
	for (size_t tried = 0; count && tried < ROUNDS; tried++) {
		enum outcome outcome =
			try_thread(target, candidates[tried % count].tid, tracee, state);

		if (outcome != OUTCOME_ENDED)
			return outcome;
		if (tried % count == count - 1)
			usleep(ROUND_US);
	}
	return OUTCOME_AGAIN;
}
