/* 'pmshim recover': get the report of a process that was killed outright. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/flags.h"
#include "live/leftovers.h"
#include "live/snapshot.h"
#include "output.h"
#include "tool.h"

#define DYING_TRIES 100
#define DYING_TRY_US 10000

static struct {
	const char *output;
	bool removes;
} options;

static void list(struct segments *leftovers)
{
	printf(leftovers->count ? "%8s  %-19s  %10s  program\n" : "No process has left anything.\n",
	       "pid", "started", "memory");
	for (struct segment *segment = leftovers->items;
	     segment < leftovers->items + leftovers->count; segment++) {
		const char *problem = segment_open(segment);
		char *name = problem ? format_text("(%s)", problem) : segment_program(segment),
		     *safe = printable(name);
		time_t started = (time_t)(segment->created_ns / PMS_NS_PER_SECOND);
		char when[32];

		strftime(when, sizeof(when), "%F %T", localtime(&started));
		printf("%8d  %-19s  %6lu KiB  %s\n", segment->pid, when, segment->bytes / PMS_KIB,
		       safe);
		segment_close(segment);
		free(safe);
		free(name);
	}
}

static bool is_live(int pid)
{
	struct segments live = segments_of_process(pid, false, true);
	bool found = live.count;

	segments_free(&live);
	return found;
}

static struct segment *newest_of(const struct segments *leftovers, int pid)
{
	struct segment *newest = NULL;

	for (size_t i = 0; i < leftovers->count; i++)
		if (leftovers->items[i].pid == pid)
			newest = &leftovers->items[i];
	return newest;
}

/* The segment that the process left. Waits briefly if it is alive: it may just have been killed. */
static struct segment *find(struct segments *leftovers, int pid)
{
	for (int tries = 0; !newest_of(leftovers, pid) && tries < DYING_TRIES; tries++) {
		bool was_live = is_live(pid);

		segments_free(leftovers);
		*leftovers = leftovers_list();
		if (!was_live)
			break;
		usleep(DYING_TRY_US);
	}
	if (!newest_of(leftovers, pid))
		complain(
			is_live(pid)
				? "pid %d: it is still running; use 'pmshim ctl PID snapshot'"
				: "pid %d: it has left nothing that this user can read, so it ended normally or never ran under pmshim; 'pmshim recover' lists what is left",
			pid);
	return newest_of(leftovers, pid);
}

static bool recover(struct segment *segment, const char *output)
{
	const char *problem = segment_open(segment);
	FILE *draft = problem ? NULL : output_begin(output);

	if (draft && (problem = snapshot_recover(segment, fileno(draft))))
		fclose(draft);
	if (problem)
		complain("pid %d: %s", segment->pid, problem);
	return !problem && draft && output_finish(draft, output, false, 0);
}

static bool remove_one(const struct segment *segment)
{
	if (unlink(segment->path) == 0 || errno == ENOENT)
		return true;
	complain("%s: %s; remove it as its owner", segment->path, strerror(errno));
	return false;
}

static bool act(struct segments *leftovers, int pid, const char *output, bool removes)
{
	struct segment *segment = pid ? find(leftovers, pid) : NULL;
	bool done = true;

	if (pid && (!segment || (output && !recover(segment, output))))
		return false;
	if (segment && segment > leftovers->items && segment[-1].pid == pid)
		complain(
			"pid %d: this is the latest of several processes that had it; with --remove, the next run reaches the one before",
			pid);
	if (segment)
		return !removes || remove_one(segment);
	for (size_t i = 0; removes && i < leftovers->count; i++)
		done &= leftover_is_in_use(&leftovers->items[i]) ||
			remove_one(&leftovers->items[i]);
	if (!removes)
		list(leftovers);
	return done && output_flush_stdout();
}

static int recover_main(int count, char **operands)
{
	struct segments leftovers;
	int pid = 0;
	bool done;

	if (count > 1 || (options.output && !count)) {
		complain("recover: it takes one process id; see 'pmshim recover --help'");
		return STATUS_BAD_INPUT;
	}
	if (count && !(parse_pid("recover", operands[0], &pid) &&
		       (options.removes || has_output("recover", options.output))))
		return STATUS_BAD_INPUT;
	leftovers = leftovers_list();
	done = act(&leftovers, pid, options.output, options.removes);
	segments_free(&leftovers);
	return done ? 0 : STATUS_BAD_INPUT;
}

static const char usage[] =
	"usage: pmshim recover PID -o OUT [--remove]\n"
	"       pmshim recover [PID] --remove\n"
	"       pmshim recover\n"
	"\n"
	"Writes the report of a process that was killed outright, from what it left in shared\n"
	"memory. With no argument, lists what is left there. That stays until it is removed, or\n"
	"until a week after it was first listed.\n";

static const struct flag flags[] = {
	{FLAG_OUTPUT(&options.output),
	 .help = "the report, gzipped if it ends in .gz; or - for standard output"},
	{.name = "remove",
	 .is_given = &options.removes,
	 .help = "remove what PID left, or all that any process left"},
	{.name = "list", .is_hidden = true /* listing is the default */},
	{0},
};

const struct command recover_command = {
	.name = "recover",
	.summary = "get the report of a process that was killed outright",
	.usage = usage,
	.example = "pmshim recover 4711 -o killed.json",
	.flags = flags,
	.run = recover_main,
};
