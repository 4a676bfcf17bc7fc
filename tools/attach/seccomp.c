#include "attach/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/arch.h"
#include "attach/regset.h"
#include "attach/tracee.h"
#include "live/proc.h"
#include "tool.h"

#define STEPS_MAX 1000000
#define OWN_ARCH (PMS_ARCH_ELF_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE)
#define CALL(name)                                                                                 \
	{                                                                                          \
#name, SYS_##name                                                                  \
	}

/* perf_event_open is not among them: under a filter, the library first tries it in a child. */
/* clang-format off */
static const struct call {
	const char *name;
	uint32_t number;
} calls[] = {
	CALL(brk), CALL(clock_gettime), CALL(clone), CALL(close), CALL(exit_group), CALL(fchmod),
	CALL(flock), CALL(fstat), CALL(ftruncate), CALL(futex), CALL(getcwd), CALL(getpid),
	CALL(getppid), CALL(getrusage), CALL(gettid), CALL(madvise), CALL(memfd_create), CALL(mmap),
	CALL(mprotect), CALL(mremap), CALL(munmap), CALL(nanosleep), CALL(newfstatat), CALL(openat),
	CALL(ppoll), CALL(prctl), CALL(pread64), CALL(prlimit64), CALL(read), CALL(readlinkat),
	CALL(restart_syscall), CALL(rt_sigaction), CALL(rt_sigprocmask), CALL(rt_sigreturn),
	CALL(sigaltstack), CALL(statfs), CALL(uname), CALL(unlinkat), CALL(wait4),
	{0},
}, report_calls[] = {
	CALL(faccessat), CALL(linkat), CALL(mkdirat), CALL(renameat), CALL(renameat2),
	CALL(rt_sigpending), CALL(utimensat), CALL(write),
	{0},
};
/* clang-format on */

struct trial {
	struct sock_filter code[BPF_MAXINSNS];
	size_t length;
	uint32_t number;
	unsigned steps;
};

static bool may_kill_for(uint32_t result)
{
	uint32_t action = result & SECCOMP_RET_ACTION_FULL;

	return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG &&
	       action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE &&
	       action != SECCOMP_RET_USER_NOTIF;
}

/* The accumulator after an instruction that is no jump, or -1 if that is not known. */
static int64_t accumulate(const struct trial *trial, struct sock_filter insn, int64_t before)
{
	if (insn.code == (BPF_LD | BPF_W | BPF_ABS) && insn.k == offsetof(struct seccomp_data, nr))
		return trial->number;
	if (insn.code == (BPF_LD | BPF_W | BPF_ABS) &&
	    insn.k == offsetof(struct seccomp_data, arch))
		return OWN_ARCH;
	return insn.code == (BPF_ALU | BPF_AND | BPF_K) && before >= 0 ? before & insn.k : -1;
}

static bool jumps(struct sock_filter insn, uint32_t value)
{
	switch (BPF_OP(insn.code)) {
	case BPF_JEQ:
		return value == insn.k;
	case BPF_JGT:
		return value > insn.k;
	case BPF_JGE:
		return value >= insn.k;
	default:
		return value & insn.k;
	}
}

/* The arguments are not known, so a jump that depends on one is followed both ways. */
/* NOLINTNEXTLINE(misc-no-recursion): a filter only jumps forward, and has at most 4096 steps */
static bool may_kill(struct trial *trial, size_t at, int64_t value)
{
	for (; at < trial->length && trial->steps++ < STEPS_MAX; at++) {
		struct sock_filter insn = trial->code[at];

		if (BPF_CLASS(insn.code) == BPF_RET)
			return BPF_RVAL(insn.code) != BPF_K || may_kill_for(insn.k);
		if (BPF_CLASS(insn.code) != BPF_JMP)
			value = accumulate(trial, insn, value);
		else if (BPF_OP(insn.code) == BPF_JA)
			at += insn.k;
		else if (value >= 0 && BPF_SRC(insn.code) == BPF_K)
			at += jumps(insn, (uint32_t)value) ? insn.jt : insn.jf;
		else if (may_kill(trial, at + 1 + insn.jt, value))
			return true;
		else
			at += insn.jf;
	}
	return true;
}

static const struct call *find_fatal_call(struct trial *trial, const struct call *list)
{
	for (const struct call *call = list; call->name; call++) {
		trial->number = call->number;
		trial->steps = 0;
		if (may_kill(trial, 0, 0))
			return call;
	}
	return NULL;
}

/* In one container every process has the same filters, and the tool survives them. */
static bool has_our_filters(int tid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/mnt", tid);
	return proc_status_number(getpid(), "Seccomp_filters") &&
	       proc_status_number(getpid(), "Seccomp_filters") ==
		       proc_status_number(tid, "Seccomp_filters") &&
	       is_same_file("/proc/self/ns/mnt", path);
}

static enum outcome check_thread(struct target *target, int tid, bool writes_report)
{
	static struct trial trial;
	const struct call *fatal = NULL;
	struct tracee tracee;
	enum outcome outcome = tracee_stop(target, &tracee, tid);
	long index = 0, length;
	int error;

	if (outcome != OUTCOME_DONE)
		return outcome;
	while (!fatal &&
	       (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index++, trial.code)) > 0) {
		trial.length = length;
		fatal = find_fatal_call(&trial, calls);
		if (!fatal && writes_report)
			fatal = find_fatal_call(&trial, report_calls);
	}
	error = errno;
	tracee_release(&tracee);
	if (fatal)
		return target_refuse(
			target,
			"a seccomp filter might kill it for calling %s; allow that call, as with SystemCallFilter= in a systemd drop-in",
			fatal->name);
	if (error != ENOENT)
		return target_refuse(
			target,
			"it has a seccomp filter that might kill it, which only root can read; run pmshim as root, outside any container");
	return OUTCOME_DONE;
}

enum outcome seccomp_check(struct target *target, bool writes_report)
{
	struct pids threads = proc_threads(target->pid);
	enum outcome outcome = OUTCOME_DONE;

	for (size_t i = 0; i < threads.count && outcome == OUTCOME_DONE; i++) {
		long mode = proc_status_number(threads.items[i], "Seccomp");

		if (mode == SECCOMP_MODE_STRICT)
			outcome = target_refuse(
				target,
				"seccomp's strict mode would kill it for nearly any system call; use perf");
		else if (mode && !has_our_filters(threads.items[i]))
			outcome = check_thread(target, threads.items[i], writes_report);
	}
	free(threads.items);
	return outcome;
}
