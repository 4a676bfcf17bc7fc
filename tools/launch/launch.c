#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rt/text.h"
#include "tool.h"

#define LIBRARY "libpmshim.so"

/* Looks beside the tool, as in the build tree, and then relative to its prefix, so that an
 * installation can be moved. */
char *launch_find_library(void)
{
	static const char *const places[] = {".", "../lib", "../lib64"};
	char *tool = realpath("/proc/self/exe", NULL), *found = NULL;

	for (size_t i = 0; tool && !found && i < PMS_COUNT(places); i++) {
		char *path = format_text("%.*s%s/" LIBRARY, (int)(pms_base_name(tool) - tool), tool,
					 places[i]);

		found = realpath(path, NULL);
		free(path);
	}
	free(tool);
	if (!found && !(found = realpath(PMS_LIBDIR "/" LIBRARY, NULL)))
		complain(LIBRARY ": it is neither beside pmshim nor in " PMS_LIBDIR
				 "; run 'make install'");
	return found;
}

static void append_to(const char *variable, const char *item)
{
	const char *old = getenv(variable);
	char *value = format_text("%s%s%s", old ? old : "", old && *old ? ":" : "", item);

	setenv(variable, value, 1);
	free(value);
}

bool launch_preload(void)
{
	char *library = launch_find_library();
	bool usable = library && !strpbrk(library, ":;");

	if (!library)
		return false;
	if (!usable) {
		complain(
			"%s: the loader cannot take a path with a colon or semicolon; install pmshim elsewhere",
			library);
	} else if (strchr(library, ' ')) {
		/* LD_PRELOAD cannot hold a path with a space, but LD_LIBRARY_PATH can. */
		*strrchr(library, '/') = '\0';
		append_to("LD_LIBRARY_PATH", library);
		append_to("LD_PRELOAD", LIBRARY);
	} else {
		append_to("LD_PRELOAD", library);
	}
	free(library);
	return usable;
}

static int wait_for(pid_t child, const sigset_t *watched)
{
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		siginfo_t info;
		int number = sigwaitinfo(watched, &info);

		/* Forward only what other processes send: the terminal signals the command too. */
		if (number > 0 && number != SIGCHLD && info.si_code <= 0 && info.si_pid != child)
			kill(child, number);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The command gets the signal mask and dispositions that the tool was given. */
static void become(char **command, const sigset_t *mask, sighandler_t on_child, int failure)
{
	int error;

	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(command[0], command);
	error = errno;
	complain("%s: %s; check the command", command[0], strerror(error));
	if (write(failure, "!", 1) != 1)
		_exit(STATUS_RUN_FAILED);
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE);
}

int launch_command(char **command, int *started)
{
	static const int passed_on[] = {SIGCHLD, SIGHUP,  SIGINT, SIGQUIT,
					SIGTERM, SIGUSR1, SIGUSR2};
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	sigset_t watched, mask;
	int failure[2];
	pid_t child;

	sigemptyset(&watched);
	for (size_t i = 0; i < PMS_COUNT(passed_on); i++)
		sigaddset(&watched, passed_on[i]);
	sigprocmask(SIG_BLOCK, &watched, &mask);
	*started = 0;
	if (pipe2(failure, O_CLOEXEC) < 0 || (child = fork()) < 0) {
		complain("%s: it cannot be started: %s; check 'ulimit -a'", command[0],
			 strerror(errno));
		return STATUS_RUN_FAILED;
	}
	if (child == 0)
		become(command, &mask, on_child, failure[1]);
	close(failure[1]);
	*started = read(failure[0], &(char){0}, 1) == 0 ? child : 0;
	close(failure[0]);
	return wait_for(child, &watched);
}
