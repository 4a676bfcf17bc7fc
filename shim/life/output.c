#include "life/output.h"

#include <time.h>
#include <unistd.h>

#include "config/template.h"
#include "life/place.h"
#include "rt/child.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "segment/process.h"
#include "segment/report.h"

static struct output {
	uint64_t fork_generation; /* of the process that set the members below */
	char path[PMS_PATH_MAX];
	struct pms_held_file reserved;
	bool reservation_is_new, told;
} output = {.reserved.fd = -1};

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
		output.told = false;
	}
}

bool pms_output_exists(void)
{
	forget_parent();
	return output.path[0];
}

static void expand(char *path, const char *form)
{
	struct pms_text text = pms_text_over(path, PMS_PATH_MAX);
	char pid[16];

	pms_format(pid, sizeof(pid), "%d", pms_process.pid);
	pms_template_expand(
		&text, form,
		&(struct pms_template_values){pid, pms_arena_text(&pms_arena, pms_header->program),
					      pms_arena_text(&pms_arena, pms_header->host)},
		false);
}

bool pms_output_exists_from_before(void)
{
	char path[PMS_PATH_MAX];

	expand(path, pms_settings.output);
	return pms_report_owner(path).pid == (uint64_t)pms_process.pid && !pms_place_is_older(path);
}

void pms_output_init(void)
{
	char path[PMS_PATH_MAX], fallback[PMS_PATH_MAX];
	int error;

	pms_place_init();
	expand(path, pms_settings.output);
	error = pms_place_is_stream(path) ? 0 : pms_place_check(path);
	if (error) {
		expand(fallback, pms_settings.fallback_output);
		pms_warn(
			"%s: the report cannot be written there: %s; it will go to %s unless that is mended, or set PMSHIM_OUTPUT",
			path, pms_error_text(error), fallback);
	}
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

/*
 * Writes the report to a temporary file and renames it to `wanted`. Without `replacing`, a file
 * that is already there is preserved, as pms_place_publish() describes.
 */
static int write_file(const char *wanted, bool replacing)
{
	char temporary[PMS_PATH_MAX];
	int fd = pms_place_create_temporary(temporary, wanted);
	int error = fd < 0 ? fd : write_and_close(fd);

	if (!error)
		error = replacing ? pms_place_replace(temporary, wanted)
				  : pms_place_publish(temporary, wanted, output.path);
	if (error && fd >= 0)
		pms_sys(SYS_unlinkat, AT_FDCWD, temporary, 0);
	return error;
}

static int write_reserved(void)
{
	int fd = output.reserved.fd;
	long error = pms_sys(SYS_ftruncate, fd, 0);

	if (!error)
		error = pms_sys(SYS_lseek, fd, 0, SEEK_SET);
	if (!error)
		error = pms_report_write(&pms_arena, fd, &(struct pms_report_options){0});
	pms_place_stamp(fd);
	return (int)error;
}

static int write_where_wanted(const char *wanted)
{
	int fd;

	if (pms_file_still_held(&output.reserved))
		return write_reserved();
	if (output.path[0])
		return write_file(output.path, true);
	if (!pms_place_is_stream(wanted))
		return write_file(wanted, false);
	fd = pms_file_open(wanted, O_WRONLY | O_APPEND | O_NONBLOCK);
	if (fd >= 0) {
		int error = pms_report_write(&pms_arena, fd, &(struct pms_report_options){0});

		pms_file_close(fd);
		return error;
	}
	return fd;
}

/*
 * Writes the report to its path, or else to the fallback path. With `may_retry`, a lack of
 * descriptors returns -EMFILE at once, with no message.
 */
static int write_somewhere(bool may_retry)
{
	char wanted[PMS_PATH_MAX], fallback[PMS_PATH_MAX];
	int error, second_error;

	if (output.path[0])
		pms_format(wanted, sizeof(wanted), "%s", output.path);
	else
		expand(wanted, pms_settings.output);
	error = write_where_wanted(wanted);
	if (!error)
		pms_debug("%s: report written", output.path[0] ? output.path : wanted);
	if (!error || (error == -EMFILE && may_retry))
		return error;

	drop_reservation();
	expand(fallback, pms_settings.fallback_output);
	second_error = write_file(fallback, false);
	if (!second_error)
		pms_say("%s: %s; the report is in %s instead", wanted, pms_error_text(error),
			output.path);
	else if (!output.told)
		pms_say("%s: %s, and for %s: %s; the report is lost, so set PMSHIM_OUTPUT to a place with room and rights",
			wanted, pms_error_text(error), fallback, pms_error_text(second_error));
	output.told = true;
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

void pms_output_write(void)
{
	forget_parent();
	if (write_somewhere(true) == -EMFILE &&
	    pms_child_run(write_from_child, &output, sizeof(output)))
		write_somewhere(false);
}

void pms_output_reserve(int owner)
{
	char wanted[PMS_PATH_MAX], temporary[PMS_PATH_MAX];
	int fd;

	forget_parent();
	expand(wanted, pms_settings.output);
	if (pms_file_still_held(&output.reserved) || pms_place_is_stream(wanted))
		return;
	fd = pms_place_create_temporary(temporary, output.path[0] ? output.path : wanted);
	if (fd < 0)
		return;
	pms_place_stamp(fd);
	/*
	 * Give the file to the new user: in a sticky directory like /tmp, only the owner can
	 * replace it.
	 */
	if (owner != -1)
		pms_sys(SYS_fchown, fd, owner, -1);
	fd = pms_file_move_high(fd);
	if (fd >= 0 && (output.path[0] ? pms_place_replace(temporary, output.path)
				       : pms_place_publish(temporary, wanted, output.path)) == 0) {
		output.reserved = pms_file_hold(fd);
		output.reservation_is_new = true;
	} else {
		pms_file_close(fd);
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
