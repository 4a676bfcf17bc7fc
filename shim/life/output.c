#include "life/output.h"

#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "rt/child.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "segment/name.h"
#include "segment/place.h"
#include "segment/process.h"
#include "segment/spool.h"
#include "segment/spool_layout.h"

enum destination { WANTED, FALLBACK, DESTINATIONS };

static struct output {
	uint64_t fork_generation; /* of the process that set the members below */
	char path[PMS_PATH_MAX];
	struct pms_held_file reserved;
	enum destination went_to; /* where `path` is */
	bool reservation_is_new, told, is_delivered, was_spooled;
} output = {.reserved.fd = -1};

/* Bounds on the process's start time, which the kernel gives only to the nearest clock tick. */
static uint64_t earliest_start, latest_start;
/* Where each destination led at the start. */
static struct pms_place_view views[DESTINATIONS];

static void drop_reservation(void)
{
	if (pms_file_still_held(&output.reserved))
		pms_file_close(output.reserved.fd);
	output.reserved.fd = -1;
}

static void forget_parent(void)
{
	if (output.fork_generation != pms_process.fork_generation) {
		drop_reservation();
		output.fork_generation = pms_process.fork_generation;
		output.path[0] = '\0';
		output.went_to = WANTED;
		output.told = output.was_spooled = false;
	}
}

bool pms_output_exists(void)
{
	forget_parent();
	return output.path[0];
}

static void choose(struct pms_place *place, enum destination destination)
{
	struct pms_author author = pms_place_author(&pms_arena);

	pms_place_choose(place,
			 destination == WANTED ? pms_settings.output : pms_settings.fallback_output,
			 &author);
	if (!place->owner.run) {
		place->earliest_start = earliest_start;
		place->latest_start = latest_start;
	}
}

bool pms_output_exists_from_before(void)
{
	struct pms_place place;

	choose(&place, WANTED);
	return pms_report_owner(place.wanted).pid == place.owner.pid &&
	       !pms_place_is_older(&place, place.wanted);
}

static void find_start(void)
{
	uint64_t tick = PMS_NS_PER_SECOND / PMS_MAX(getauxval(AT_CLKTCK), 1);
	uint64_t ticks = pms_segment_start_ticks(0);

	latest_start = pms_header->started_ns;
	if (ticks) {
		earliest_start = pms_sys_clock_ns(CLOCK_REALTIME) -
				 pms_sys_clock_ns(CLOCK_BOOTTIME) + ticks * tick;
		latest_start = PMS_MIN(latest_start, earliest_start + tick);
	}
}

void pms_output_init(void)
{
	struct pms_place place, fallback;
	int error;

	if (!pms_settings.run_start)
		find_start();
	choose(&place, WANTED);
	choose(&fallback, FALLBACK);
	views[WANTED] = pms_place_view(place.wanted);
	views[FALLBACK] = pms_place_view(fallback.wanted);
	error = place.makes_directory || pms_place_is_stream(place.wanted)
			? 0
			: pms_place_check(place.wanted);
	if (error)
		pms_warn(
			"%s: the report cannot be written there: %s; it will go to %s unless that is mended, or set PMSHIM_OUTPUT",
			place.wanted, pms_error_text(error), fallback.wanted);
}

static int write_and_close(int fd)
{
	int error = pms_report_write(&pms_arena, fd, &(struct pms_report_options){0});
	long closed;

	pms_place_stamp(fd);
	/* A network file system may not report a full disk until the file is closed. */
	closed = pms_sys(SYS_close, fd);
	return error ? error : (int)closed;
}

/* Renames `temporary` into place, over this process's earlier report if it has one there. */
static int publish(const struct pms_place *place, enum destination destination,
		   const char *temporary)
{
	int error = output.path[0] && output.went_to == destination
			    ? pms_place_republish(place, temporary, output.path)
			    : pms_place_publish(place, temporary, output.path);

	if (!error)
		output.went_to = destination;
	return error;
}

/*
 * In a sandbox the path may lead to a file system that goes with the process. A report that is
 * written there does not count as delivered.
 */
static int write_file(const struct pms_place *place, enum destination destination)
{
	char temporary[PMS_PATH_MAX];
	int fd = pms_place_create_temporary(place, temporary);
	int error = fd < 0 ? fd : write_and_close(fd);

	if (!error)
		error = publish(place, destination, temporary);
	if (error && fd >= 0)
		pms_sys(SYS_unlinkat, AT_FDCWD, temporary, 0);
	output.is_delivered = !error && !pms_place_has_moved(output.path, &views[destination]);
	return error;
}

/*
 * The file is cut to size last, so that the tool can tell whose it is if the writing stops halfway.
 */
static int write_reserved(void)
{
	int fd = output.reserved.fd;
	long error = pms_sys(SYS_lseek, fd, 0, SEEK_SET);

	if (!error)
		error = pms_report_write(&pms_arena, fd, &(struct pms_report_options){0});
	if (!error)
		error = pms_sys(SYS_ftruncate, fd, pms_sys(SYS_lseek, fd, 0, SEEK_CUR));
	pms_place_stamp(fd);
	return (int)error;
}

static int write_stream(const char *path)
{
	int fd = pms_file_open(path, O_WRONLY | O_APPEND | O_NONBLOCK);
	int error = fd < 0 ? fd : pms_report_write(&pms_arena, fd, &(struct pms_report_options){0});

	pms_file_close(fd);
	return error;
}

static int write_where_wanted(const struct pms_place *place)
{
	int error;

	if (pms_file_still_held(&output.reserved))
		error = write_reserved();
	else if (pms_place_is_stream(place->wanted))
		error = write_stream(place->wanted);
	else
		return write_file(place, output.went_to);
	output.is_delivered = !error;
	return error;
}

/* Under `pmshim run` nothing is said, because the tool is about to write the report. */
static void tell_of_segment(const char *path, const char *cause)
{
	(pms_settings.run_start ? pms_debug : pms_say)(
		"%s: %s; the figures stay in " PMS_SEGMENT_DIRECTORY
		", so get the report with 'pmshim recover %d -o OUT --remove'",
		path, cause, pms_header->pid);
}

/*
 * Writes the report to its path, or else to the fallback path. With `may_retry`, a lack of
 * descriptors returns -EMFILE at once, with no message.
 */
static int write_somewhere(bool may_retry)
{
	struct pms_place place, fallback;
	int error, second_error = 0;

	output.is_delivered = false;
	choose(&place, output.went_to);
	error = write_where_wanted(&place);
	if (error == -EMFILE && may_retry)
		return error;
	pms_spool_open(output.is_delivered || pms_live_can_be_recovered() ? 0 : place.owner.run,
		       PMS_SPOOL_SIZE);
	if (error) {
		drop_reservation();
		choose(&fallback, FALLBACK);
		/* A sandbox's own /tmp is the last resort. */
		second_error = pms_place_has_moved(fallback.wanted, &views[FALLBACK]) &&
					       (pms_live_can_be_recovered() || pms_spool_is_open())
				       ? -EXDEV
				       : write_file(&fallback, FALLBACK);
	}
	if (!output.is_delivered && pms_live_can_be_recovered()) {
		if (!output.told)
			tell_of_segment(place.wanted,
					error ? pms_error_text(error)
					      : "it no longer leads where it did at the start");
		output.told = true;
	} else if (!output.is_delivered &&
		   pms_spool_write(output.path[0] || output.was_spooled) == 0) {
		output.is_delivered = output.was_spooled = true;
		pms_debug("%s: report left for pmshim run", place.wanted);
	} else if (!error) {
		pms_debug("%s: report written", output.path[0] ? output.path : place.wanted);
	} else if (!second_error) {
		pms_say("%s: %s; the report is in %s instead", place.wanted, pms_error_text(error),
			output.path);
	} else if (!output.told) {
		pms_say("%s: %s, and for %s: %s; the report is lost, so set PMSHIM_OUTPUT to a place with room and rights",
			place.wanted, pms_error_text(error), fallback.wanted,
			pms_error_text(second_error));
		output.told = true;
	}
	return second_error;
}

/*
 * When the process has no free descriptor, a forked child writes the report. It can close
 * descriptors without affecting the program.
 */
static void write_from_child(void *unused)
{
	(void)unused;
	pms_file_close(0);
	pms_file_close(1);
	write_somewhere(false);
}

bool pms_output_write(void)
{
	forget_parent();
	if (write_somewhere(true) == -EMFILE &&
	    pms_child_run(write_from_child, &output, sizeof(output)))
		write_somewhere(false);
	return output.is_delivered;
}

/* Some file systems, 9p among them, lose track of an open file that is renamed. */
static void reopen_reservation(void)
{
	struct pms_held_file again = output.reserved;

	again.fd = pms_file_open(output.path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
	if (pms_file_still_held(&again))
		pms_sys(SYS_dup3, again.fd, output.reserved.fd, O_CLOEXEC);
	pms_file_close(again.fd);
}

void pms_output_reserve(int owner)
{
	char temporary[PMS_PATH_MAX];
	struct pms_place place;
	int fd;

	forget_parent();
	choose(&place, output.went_to);
	if (pms_file_still_held(&output.reserved) || pms_place_is_stream(place.wanted))
		return;
	fd = pms_place_create_temporary(&place, temporary);
	if (fd < 0)
		return;
	pms_place_stamp(fd);
	/*
	 * Give the file to the new user: in a sticky directory like /tmp, only the owner can
	 * replace it.
	 */
	if (owner != -1)
		pms_sys(SYS_fchown, fd, owner, -1);
	output.reserved = pms_file_hold(pms_file_move_high(fd));
	if (output.reserved.fd >= 0 && publish(&place, output.went_to, temporary) == 0) {
		reopen_reservation();
		output.reservation_is_new = true;
	} else {
		drop_reservation();
		pms_sys(SYS_unlinkat, AT_FDCWD, temporary, 0);
	}
}

bool pms_output_review_reservation(void)
{
	if (!output.reservation_is_new)
		return false;
	output.reservation_is_new = false;
	if (pms_sys(SYS_unlinkat, AT_FDCWD, output.path, 0) < 0)
		return true;
	drop_reservation();
	output.path[0] = '\0';
	return false;
}
