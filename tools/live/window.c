#include "live/window.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "config/settings.h"
#include "live/control.h"
#include "rt/sys.h"
#include "tool.h"

/* The command is repeated after this long, for a process that checked the window just before it
 * opened or closed, but had no segment yet. */
#define STRAGGLERS_US 20000

static void control_run(uint64_t run, bool starts)
{
	struct segments segments = segments_list();

	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		const char *problem = NULL;

		if (!segment_open(segment) && segment->header->run == run &&
		    !segment->header->control.stopped != starts)
			problem = starts ? control_start(segment, NULL) : control_stop(segment);
		if (problem)
			complain("pid %d: %s", segment->pid, problem);
		segment_close(segment);
	}
	segments_free(&segments);
}

static void control_at(uint64_t moment, uint64_t run, bool starts)
{
	struct timespec due = to_timespec(moment);

	while (clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &due, NULL) == EINTR)
		;
	control_run(run, starts);
	usleep(STRAGGLERS_US);
	control_run(run, starts);
}

static void keep(const struct window *window, uint64_t run, uint64_t from)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (window->delay_ns)
		control_at(from, run, true);
	if (window->duration_ns)
		control_at(from + window->duration_ns, run, false);
	_exit(0);
}

bool window_open(struct window *window, uint64_t run)
{
	uint64_t from = pms_sys_clock_ns(CLOCK_REALTIME) + window->delay_ns;
	char *text;

	if (!window->delay_ns && !window->duration_ns)
		return true;
	text = format_text("%lu:%lu", from,
			   window->duration_ns ? from + window->duration_ns : UINT64_MAX);
	setenv(pms_setting_name(PMS_SET_WINDOW), text, 1);
	free(text);
	window->keeper = fork();
	if (window->keeper == 0)
		keep(window, run, from);
	if (window->keeper < 0)
		complain(
			"run: the process that keeps --delay and --duration cannot be started: %s; check 'ulimit -a'",
			strerror(errno));
	return window->keeper > 0;
}

void window_close(const struct window *window)
{
	if (window->keeper > 0 && waitpid(window->keeper, NULL, WNOHANG) == 0) {
		kill(window->keeper, SIGKILL);
		waitpid(window->keeper, NULL, 0);
	}
}
