/*
 * Runs an unchanged program on a simulated PMU. A thread that has an event counting is
 * stepped (run.h), which counts its instructions exactly, and its rdpmc is emulated. The events are
 * instructions, branches, cycles (two for each instruction, and four on the second kind of core),
 * ref-cycles (three), rNNc0 (NN + 1), and Intel's for top-down, with ten slots an instruction.
 */
#include <err.h>
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "syscalls.h"

static const char usage[] =
	"usage: pmu-sim [FLAG...] COMMAND...\n"
	"  --counters N       size of the PMU (4)\n"
	"  --held N           counters that others hold, as the watchdog does\n"
	"  --turn N           instructions in a turn, when groups do not fit together (20000)\n"
	"  --turn-reads N     a turn also ends after N rdpmc\n"
	"  --trap NS          a hypervisor traps rdpmc, and is counted without exclude_hv\n"
	"  --no-slots         no fixed counter of slots, as in a KVM guest\n"
	"  --hybrid           two kinds of core, whose PMUs have the types 4 and 10; the second\n"
	"                     has two counters fewer, and no slots\n"
	"  --migrate-at-open N  move to the other kind of core at every Nth perf_event_open\n"
	"  --sysfs DIR        stands in for /sys/bus/event_source\n"
	"  --churn N          move indexes and offsets, and wrap, about every N instructions\n"
	"  --deny-user-reads  as with rdpmc switched off\n"
	"  --hide-indexes     as with kernel.perf_user_access off\n"
	"  --width BITS       of a counter (48)\n"
	"  --pages N          pages that may be mapped at once\n"
	"  --fail ERRNO       perf_event_open fails for hardware events\n"
	"  --fail-software    and for software events too\n"
	"  --statistics FILE  what the program did, as NAME VALUE lines\n";

static pid_t process_of(pid_t tid)
{
	char path[48], line[128];
	pid_t process = tid;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	status = fopen(path, "r");
	while (status && fgets(line, sizeof(line), status))
		if (strncmp(line, "Tgid:", 5) == 0)
			process = (pid_t)strtol(line + 5, NULL, 10);
	if (status)
		fclose(status);
	return process;
}

static struct thread *thread_of(pid_t tid)
{
	struct thread *thread = threads;

	while (thread && thread->tid != tid)
		thread = thread->next;
	if (thread)
		return thread;
	thread = calloc(1, sizeof(*thread));
	if (!thread)
		err(125, "calloc");
	*thread = (struct thread){.next = threads,
				  .tid = tid,
				  .process = process_of(tid),
				  .pending = -1,
				  .next_turn = UINT64_MAX};
	return threads = thread;
}

/*
 * Emulates what the thread is about to run, while that is rdpmc, and plans the run after it.
 * Returns a signal to give it.
 */
static int emulate(struct thread *thread, struct user_regs_struct *regs, bool *changed)
{
	for (;;) {
		enum run_start start =
			run_plan(&thread->run, thread->tid, regs, model_undisturbed(thread));
		uint64_t value;

		statistics.system_calls += start == RUN_AT_SYSCALL;
		thread->at_a_branch = thread->run.is_branch[0];
		if (start != RUN_AT_RDPMC)
			return 0;
		if (!model_rdpmc(thread, (uint32_t)regs->rcx, &value)) {
			ptrace(PTRACE_SETSIGINFO, thread->tid, 0,
			       &(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
			return SIGSEGV;
		}
		regs->rax = (uint32_t)value;
		regs->rdx = value >> 32;
		regs->rip += 2;
		*changed = true;
	}
}

/* A signal may have stopped the thread short of the run's end. */
static void finish_run(struct thread *thread, uintptr_t rip)
{
	unsigned done = run_progress(&thread->run, rip);

	for (unsigned i = 0; i < done; i++) {
		thread->at_a_branch = thread->run.is_branch[i];
		model_retire(thread);
	}
	thread->run.length = 0;
	thread->rip = rip;
}

static int after_step(struct thread *thread, struct user_regs_struct *regs)
{
	bool changed = thread->pending >= 0;
	int signal = 0;

	if (changed)
		syscalls_exit(thread, regs);
	/* A string instruction stops once for each turn, and retires once. */
	if (regs->rip != thread->rip)
		model_retire(thread);
	if (model_is_counting(thread))
		signal = emulate(thread, regs, &changed);
	thread->rip = regs->rip;
	if (changed)
		ptrace(PTRACE_SETREGS, thread->tid, 0, regs);
	return signal;
}

static void on_stop(struct thread *thread, int status)
{
	struct user_regs_struct regs;
	int signal = WSTOPSIG(status), event = status >> 16;

	ptrace(PTRACE_GETREGS, thread->tid, 0, &regs);
	if (thread->run.length)
		finish_run(thread, regs.rip);
	if (event == PTRACE_EVENT_SECCOMP) {
		syscalls_enter(thread, &regs);
		ptrace(PTRACE_SETREGS, thread->tid, 0, &regs);
	} else if (event == PTRACE_EVENT_EXEC) {
		model_end_thread(thread);
		run_clear_breakpoint(&thread->run, thread->tid);
	}
	if (event || (signal == SIGSTOP && !thread->started))
		signal = 0;
	else if (signal == SIGTRAP && thread->stepping)
		signal = after_step(thread, &regs);

	thread->started = true;
	thread->stepping = thread->pending >= 0 || model_is_counting(thread);
	if (!thread->stepping)
		run_clear_breakpoint(&thread->run, thread->tid);
	ptrace(thread->stepping && !thread->run.length ? PTRACE_SINGLESTEP : PTRACE_CONT,
	       thread->tid, 0, signal);
}

static int trace(pid_t first)
{
	int status, result = 125;

	if (waitpid(first, &status, 0) < 0 || !WIFSTOPPED(status) ||
	    ptrace(PTRACE_SETOPTIONS, first, 0,
		   PTRACE_O_TRACESECCOMP | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
			   PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL) < 0)
		errx(125, "the command cannot be traced");
	on_stop(thread_of(first), status);
	for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
		struct thread *thread = thread_of(tid);

		if (WIFSTOPPED(status)) {
			on_stop(thread, status);
			continue;
		}
		model_end_thread(thread);
		thread->tid = 0;
		if (tid == first)
			result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return result;
}

static void write_statistics(const char *path)
{
	FILE *file = fopen(path, "w");

	if (!file)
		err(125, "%s", path);
	fprintf(file, "opens %lu\nrdpmc %lu\nbad_rdpmc %lu\nreads %lu\nsystem_calls %lu\n",
		statistics.opens, statistics.rdpmc, statistics.bad_rdpmc, statistics.reads,
		statistics.system_calls);
	fprintf(file, "churns %lu\nwraps %lu\nfirst_opens %lu\n", statistics.churns,
		statistics.wraps, statistics.first_opens);
	fclose(file);
}

static const char *parse_flags(int argc, char **argv)
{
	static const struct option flags[] = {
		{"counters", required_argument, NULL, 'c'},
		{"held", required_argument, NULL, 'h'},
		{"turn", required_argument, NULL, 't'},
		{"turn-reads", required_argument, NULL, 'e'},
		{"trap", required_argument, NULL, 'a'},
		{"no-slots", no_argument, NULL, 'n'},
		{"migrate-at-open", required_argument, NULL, 'm'},
		{"hybrid", no_argument, NULL, 'y'},
		{"sysfs", required_argument, NULL, 'r'},
		{"fail-software", no_argument, NULL, 'o'},
		{"churn", required_argument, NULL, 'u'},
		{"deny-user-reads", no_argument, NULL, 'd'},
		{"hide-indexes", no_argument, NULL, 'i'},
		{"width", required_argument, NULL, 'w'},
		{"pages", required_argument, NULL, 'p'},
		{"fail", required_argument, NULL, 'f'},
		{"statistics", required_argument, NULL, 's'},
		{0},
	};
	const char *statistics_path = NULL;

	for (int flag; (flag = getopt_long(argc, argv, "+", flags, NULL)) != -1;) {
		unsigned number = optarg ? strtoul(optarg, NULL, 10) : 0;

		if (flag == 'c' && number)
			machine.counters = number;
		else if (flag == 'h')
			machine.held = number;
		else if (flag == 't' && number)
			machine.turn = number;
		else if (flag == 'e')
			machine.turn_reads = number;
		else if (flag == 'a')
			machine.trap_ns = number;
		else if (flag == 'n')
			machine.lacks_slots = true;
		else if (flag == 'm')
			machine.migrate_at_open = number;
		else if (flag == 'y')
			machine.hybrid = true;
		else if (flag == 'r')
			syscalls_sysfs = realpath(optarg, NULL);
		else if (flag == 'o')
			machine.fails_software = true;
		else if (flag == 'u')
			machine.churn = number;
		else if (flag == 'd')
			machine.deny_user_reads = true;
		else if (flag == 'i')
			machine.hide_indexes = true;
		else if (flag == 'w' && number && number <= 64)
			machine.width = number;
		else if (flag == 'p')
			machine.page_limit = number;
		else if (flag == 'f')
			machine.open_error = (int)number;
		else if (flag == 's')
			statistics_path = optarg;
		else
			errx(125, "%s", usage);
	}
	if (optind == argc)
		errx(125, "%s", usage);
	return statistics_path;
}

/*
 * A step is two context switches, which cost far less without a wake-up of another CPU. tests/run
 * numbers its workers in TEST_WORKER, so that two simulators do not share a CPU while one is idle.
 */
static void pin_to_one_cpu(void)
{
	const char *worker = getenv("TEST_WORKER");
	int cpu = sched_getcpu();
	cpu_set_t cpus;

	if (worker && sched_getaffinity(0, sizeof(cpus), &cpus) == 0) {
		unsigned long left = strtoul(worker, NULL, 10) % CPU_COUNT(&cpus);

		for (cpu = 0; !CPU_ISSET(cpu, &cpus) || left--;)
			cpu++;
	}
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int main(int argc, char **argv)
{
	const char *statistics_path = parse_flags(argc, argv);
	pid_t child;
	int status;

	pin_to_one_cpu();
	child = fork();
	if (child == 0) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) < 0)
			err(125, "ptrace");
		raise(SIGSTOP);
		syscalls_install_filter();
		execvp(argv[optind], argv + optind);
		err(127, "%s", argv[optind]);
	}
	status = trace(child);
	if (statistics_path)
		write_statistics(statistics_path);
	return status;
}
