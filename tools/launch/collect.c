#include "launch/collect.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/template.h"
#include "live/leftovers.h"
#include "live/snapshot.h"
#include "output.h"
#include "rt/sys.h"
#include "segment/name.h"
#include "segment/place.h"
#include "tool.h"

/* Workers often die with their parent, a moment after it. */
#define DYING_TRIES 10
#define DYING_TRY_US 10000

/* The path with a wildcard for each placeholder. */
static char *wildcard_for(const char *form)
{
	char buffer[2 * PMS_PATH_MAX];
	struct pms_text text = PMS_TEXT(buffer);

	pms_template_expand(&text, form, &(struct pms_template_values){"*", "*", "*"}, true);
	return format_text("%s", buffer);
}

void collect_find(glob_t *found, const char *form)
{
	char *pattern = wildcard_for(form), *suffixed;
	size_t stem = strlen(pattern);

	if (stem > strlen(".json") && strcmp(pattern + stem - strlen(".json"), ".json") == 0)
		stem -= strlen(".json");
	suffixed = format_text("%.*s*%s", (int)stem, pattern, pattern + stem);
	glob(suffixed, GLOB_PERIOD | (found->gl_pathv ? GLOB_APPEND : 0), NULL, found);
	free(suffixed);
	free(pattern);
}

bool collect_is_temporary(const char *path)
{
	return fnmatch(".pmshim.*.tmp", pms_base_name(path), 0) == 0;
}

/* Moves the reports of this run to the front, each once, and returns their number. */
static size_t keep_own(glob_t *found, size_t first_fallback, uint64_t run)
{
	char **paths = found->gl_pathv;
	size_t kept = 0;

	for (size_t i = 0; i < found->gl_pathc; i++) {
		bool own = !collect_is_temporary(paths[i]) && pms_report_owner(paths[i]).run == run;
		char *path = paths[i];

		for (size_t k = 0; own && i >= first_fallback && k < kept; k++)
			own = strcmp(paths[k], path) != 0;
		if (own) {
			paths[i] = paths[kept];
			paths[kept++] = path;
		}
	}
	return kept;
}

size_t collect_paths(const struct collection *run, glob_t *found)
{
	const char *given = run->settings->values[PMS_SET_OUTPUT];
	const char *form = given ? pms_template_parse(given, NULL, run->parser) : NULL;
	size_t first_fallback;

	collect_find(found, form ? form : run->settings->output);
	first_fallback = found->gl_pathc;
	collect_find(found, run->settings->fallback_output);
	return keep_own(found, first_fallback, run->settings->run_start);
}

/*
 * The lock on a segment may outlast its process, in a forked child. Then the pid tells, unless it
 * is of another namespace.
 */
static bool has_ended(const struct collection *run, const struct segment *segment)
{
	const struct pms_control *control = &segment->header->control;

	if (control->progress == PMS_PROGRESS_REPORTED || !leftover_is_in_use(segment))
		return true;
	return control->pid_namespace == pms_segment_pid_namespace() &&
	       (segment->pid == run->pid || (segment->start_ticks && !segment_is_live(segment)));
}

/* The tool's own environment stands in for the process's, but for the rank. */
static const char *template_for(const struct collection *run, const char *rank)
{
	const char *given = run->settings->values[PMS_SET_OUTPUT], *form;
	size_t count = count_words(environ);
	char **environment;

	if (!given || !*rank || rank[strspn(rank, "0123456789")])
		return run->settings->output;
	environment = checked(calloc(count + 2, sizeof(*environment)));
	environment[0] = format_text("OMPI_COMM_WORLD_RANK=%.20s", rank);
	memcpy(environment + 1, environ, count * sizeof(*environment));
	form = pms_template_parse(given, environment, run->parser);
	free(environment[0]);
	free(environment);
	return form ? form : run->settings->output;
}

/* Finds the report that the process wrote earlier, as on losing the right to create one. */
static bool find_earlier(const struct collection *run, const struct pms_place *place, char *path)
{
	glob_t found = {0};
	size_t count = collect_paths(run, &found), i = 0;

	while (i < count &&
	       !pms_report_same_owner(pms_report_owner(found.gl_pathv[i]), place->owner))
		i++;
	if (i < count)
		pms_format(path, PMS_PATH_MAX, "%s", found.gl_pathv[i]);
	globfree(&found);
	return i < count;
}

/* A report that is still to be written. */
struct source {
	struct pms_author author;
	bool may_have_earlier;
	struct segment *segment;	    /* either this, */
	const struct inbox_report *spooled; /* or this */
};

static bool copy_out(const struct source *source, int fd)
{
	return source->segment ? !snapshot_recover(source->segment, fd)
			       : inbox_copy(source->spooled, fd);
}

static bool write_to_stream(const struct source *source, const char *path)
{
	FILE *draft = output_begin(path);

	return draft &&
	       output_finish(draft, path, false, copy_out(source, fileno(draft)) ? 0 : ENOMEM);
}

/* Replaces the process's earlier report, or else names the new one as the library would have. */
static int publish(const struct collection *run, const struct source *source,
		   const struct pms_place *place, const char *temporary)
{
	char earlier[PMS_PATH_MAX], chosen[PMS_PATH_MAX];
	bool has_earlier = source->may_have_earlier && find_earlier(run, place, earlier);
	int error;

	if (has_earlier && rename(temporary, earlier) == 0)
		return 0;
	error = pms_place_publish(place, temporary, chosen);
	if (!error && has_earlier)
		unlink(earlier);
	return error;
}

/* Returns NULL, or what went wrong. */
static const char *write_report(const struct collection *run, const struct source *source)
{
	char temporary[PMS_PATH_MAX];
	struct pms_place place;
	bool written;
	int fd;

	pms_place_choose(&place, template_for(run, source->author.rank), &source->author);
	if (pms_place_is_stream(place.wanted))
		return write_to_stream(source, place.wanted) ? NULL
							     : "its report could not be written";
	fd = pms_place_create_temporary(&place, temporary);
	if (fd < 0)
		return "its report could not be created in the directory of -o";
	written = copy_out(source, fd);
	pms_place_stamp(fd);
	if (close(fd) == 0 && written && publish(run, source, &place, temporary) == 0)
		return NULL;
	unlink(temporary);
	return "its report does not fit in the directory of -o";
}

static void collect(const struct collection *run, struct segment *segment)
{
	const struct pms_control *control = &segment->header->control;
	struct source source = {.author = pms_place_author(&segment->arena),
				.may_have_earlier = segment->header->ending[0],
				.segment = segment};
	const char *problem = NULL;
	bool is_owed = control->progress != PMS_PROGRESS_REPORTED &&
		       (control->progress == PMS_PROGRESS_CONCLUDED || segment->pid == run->pid ||
			pms_report_has_calls(&segment->arena));

	if (is_owed && control->is_partial)
		complain(
			"pid %d: its report is lost: it could not write it, and " PMS_SEGMENT_DIRECTORY
			" was too small for its figures; make that larger",
			segment->pid);
	else if (is_owed)
		problem = write_report(run, &source);
	if (problem)
		complain("pid %d: %s; get it with 'pmshim recover %d -o OUT --remove'",
			 segment->pid, problem, segment->pid);
	else
		unlink(segment->path);
}

static void collect_spooled(const struct inbox_report *report, const void *context)
{
	const struct pms_spool_label *label = &report->label;
	const struct collection *run = context;
	const char *problem =
		write_report(run, &(struct source){.author = {{label->pid, run->settings->run_start,
							       label->origin_ns, 0},
							      label->program,
							      label->host,
							      label->rank},
						   .may_have_earlier = label->is_not_the_first,
						   .spooled = report});

	if (problem)
		complain("pid %lu: %s, and is lost; choose a directory with room and rights",
			 label->pid, problem);
}

void collect_reports(struct collection *run)
{
	struct segments segments = segments_list();
	int tries = 0;

	signal(SIGXFSZ, SIG_IGN);
	for (struct segment *segment = segments.items; segment < segments.items + segments.count;
	     segment++) {
		if (!segment_open(segment) && segment->header->run == run->settings->run_start) {
			while (!has_ended(run, segment) && tries++ < DYING_TRIES)
				usleep(DYING_TRY_US);
			if (has_ended(run, segment))
				collect(run, segment);
		}
		segment_close(segment);
	}
	segments_free(&segments);
	inbox_empty(&run->inbox, collect_spooled, run);
}
