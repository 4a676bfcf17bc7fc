#include "explore/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "launch/launch.h"
#include "live/proc.h"
#include "rt/sys.h"
#include "tool.h"

/* The command's parent is a child of the tool, which waits for it as 'pmshim run' would. Only that
 * child has the events, so nothing else that the tool starts is sampled. */
static void launch_when_told(char **command, int gate, const sigset_t *mask, sighandler_t on_child)
{
	int pid;

	if (read(gate, &(char){0}, 1) != 1)
		_exit(STATUS_RUN_FAILED);
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, mask, NULL);
	_exit(launch_command(command, &pid));
}

static bool sample(struct sampler *sampler, int pid, int tid, bool from_exec)
{
	const char *problem = sampler_add(sampler, tid, from_exec);

	if (problem)
		complain("pid %d: %s", pid, problem);
	return !problem;
}

static bool begin_command(struct subject *subject, struct sampler *sampler, const sigset_t *mask)
{
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	bool has_begun;
	int gate[2];

	if (pipe2(gate, O_CLOEXEC) < 0 || (subject->pid = fork()) < 0) {
		complain("%s: it cannot be started: %s; check 'ulimit -a'", subject->command[0],
			 strerror(errno));
		return false;
	}
	if (!subject->pid) {
		close(gate[1]);
		environ = subject->environment;
		launch_when_told(subject->command, gate[0], mask, on_child);
	}
	has_begun =
		sample(sampler, subject->pid, subject->pid, true) && write(gate[1], "!", 1) == 1;
	close(gate[0]);
	close(gate[1]);
	if (!has_begun)
		waitpid(subject->pid, NULL, 0);
	return has_begun;
}

static bool add_threads(struct sampler *sampler, struct tasks *tasks, int pid)
{
	struct pids threads = proc_threads(pid);
	bool added = true;

	for (size_t i = 0; added && i < threads.count; i++) {
		added = sample(sampler, pid, threads.items[i], false);
		if (added)
			tasks_thread(tasks, pid, threads.items[i],
				     pms_sys_clock_ns(CLOCK_MONOTONIC));
	}
	free(threads.items);
	return added;
}

/* The family is listed before any of it is sampled. What it starts afterwards inherits the events,
 * and would be counted twice if it had its own. */
static bool begin_running(struct subject *subject, struct sampler *sampler, struct tasks *tasks)
{
	int pid = (int)proc_status_number(subject->pid, "Tgid");
	struct rlimit files;
	struct pids family;
	bool has_begun;

	if (pid <= 0) {
		complain("pid %d: there is no such process; 'ps -e' lists them", subject->pid);
		return false;
	}
	subject->pid = pid;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	family = proc_family(pid);
	has_begun = add_threads(sampler, tasks, pid);
	for (size_t i = 1; has_begun && i < family.count; i++)
		if (family.items[i] != getpid())
			add_threads(sampler, tasks, family.items[i]);
	free(family.items);
	return has_begun;
}

bool subject_begin(struct subject *subject, struct sampler *sampler, struct tasks *tasks)
{
	static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	sigset_t mask;

	sigemptyset(&subject->watched);
	for (size_t i = 0; i < PMS_COUNT(watched); i++)
		sigaddset(&subject->watched, watched[i]);
	sigprocmask(SIG_BLOCK, &subject->watched, &mask);
	return subject->command ? begin_command(subject, sampler, &mask)
				: begin_running(subject, sampler, tasks);
}

bool subject_wait(struct subject *subject, uint64_t timeout_ns)
{
	struct timespec timeout = to_timespec(timeout_ns);
	siginfo_t info;
	int number = sigtimedwait(&subject->watched, &info, &timeout), status;
	bool was_signalled = number > 0 && number != SIGCHLD;

	if (!subject->command)
		return !was_signalled;
	/* What the terminal sends, or the command to its own group, has reached the command too. */
	if (was_signalled && info.si_code <= 0 && proc_parent(info.si_pid) != subject->pid)
		kill(subject->pid, number);
	if (waitpid(subject->pid, &status, WNOHANG) != subject->pid)
		return true;
	subject->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	return false;
}
