#include "attach/refusals.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "attach/borrow.h"
#include "attach/seccomp.h"
#include "launch/program.h"
#include "live/proc.h"
#include "rt/file.h"
#include "rt/text.h"
#include "segment/name.h"
#include "tool.h"

static enum outcome explain_denial(const struct target *target)
{
	char path[32], scope[8] = "0";
	struct stat status;

	snprintf(path, sizeof(path), "/proc/%d/mem", target->task);
	pms_file_read("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof(scope));
	if (*scope == '3')
		return target_refuse(
			target,
			"Yama's ptrace_scope is 3, which forbids ptrace until the next boot; preload the library");
	if (geteuid() && proc_status_number(target->task, "Uid") != (long)geteuid())
		return target_refuse(target,
				     "it is another user's; run pmshim as that user, or as root");
	if (geteuid() && stat(path, &status) == 0 && status.st_uid != geteuid())
		return target_refuse(
			target,
			"it is not dumpable, as after a change of user, so only root may trace it; run pmshim as root");
	if (*scope == '1')
		return target_refuse(
			target,
			"Yama's ptrace_scope is 1, so only an ancestor may trace it; run pmshim as root, run 'sysctl kernel.yama.ptrace_scope=0', or preload it with PMSHIM_ALLOW_ATTACH=on");
	if (*scope == '2')
		return target_refuse(
			target,
			"Yama's ptrace_scope is 2, so only root may trace it; run pmshim as root");
	return target_refuse(
		target,
		"ptrace is denied, by its groups, its capabilities or a security module; run pmshim as root, and in a container add CAP_SYS_PTRACE");
}

enum outcome refusals_open(struct target *target)
{
	long process = proc_status_number(target->pid, "Tgid");
	int error = target_open(target);

	if (process && process != target->pid)
		return target_refuse(target, "it is a thread; give its process, %ld", process);
	if (target->pid == getpid())
		return target_refuse(target, "it is pmshim itself; give the program's pid");
	if (error == ENOENT || (error == ESRCH && !proc_is_running(target->pid)))
		return OUTCOME_ENDED;
	if (error == EACCES || error == EPERM)
		return explain_denial(target);
	if (error && error != ESRCH)
		return target_refuse(target, "its memory cannot be opened: %s; check 'ulimit -a'",
				     strerror(error));
	if (!error)
		target_survey(target);
	if (!target->maps.count)
		return target_postpone(
			target, "it has no memory of its own, like a kernel thread; use perf");
	return OUTCOME_DONE;
}

/* Returns NULL, or what is wrong with it. */
static const char *check_program(const struct target *target)
{
	const char *problem;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/exe", target->task);
	problem = program_why_foreign(path);
	if (!problem && !target->loader && program_is_static(path))
		return "it is statically linked, so it cannot load the library; link it dynamically, or use perf";
	return problem;
}

static bool has_segment_directory(const struct target *target)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/root" PMS_SEGMENT_DIRECTORY, target->task);
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

enum outcome refusals_check(struct target *target, bool writes_report)
{
	const char *problem = target->library ? NULL : check_program(target);

	if (problem)
		return target_refuse(target, "%s", problem);
	/* It may have only just started. */
	if (!target->libc || !borrow_prepare(target))
		return target_postpone(
			target,
			"it has not loaded glibc, which the library needs, as when it is built with musl; use perf");
	if (strstr(proc_status(target->task, "x86_Thread_features"), "shstk"))
		return target_refuse(
			target,
			"it has a shadow stack, so no thread can be borrowed; preload the library");
	if (!target->library && !has_segment_directory(target))
		return target_refuse(target, "it has no " PMS_SEGMENT_DIRECTORY
					     " for its figures; mount a tmpfs there");
	return seccomp_check(target, writes_report);
}
