#include "live/snapshot.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "elf/address.h"
#include "live/control.h"
#include "live/proc.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "segment/report.h"
#include "tool.h"

#define CLAIM_NS (60 * PMS_NS_PER_SECOND)
#define MOVING_TRIES 5000
#define MOVING_TRY_US 1000
/* Long enough for a busy thread to make a hooked call, at which it publishes its totals. */
#define NOTIFY_WAIT_US 1000

struct module_file {
	struct module_file *next;
	const struct pms_mapping_record *mapping;
	struct pms_object object;
};

struct namer {
	const struct segment *segment;
	struct module_file *files;
};

static bool open_if_same(struct pms_object *object, const char *path, const char *build_id)
{
	char buffer[256];
	struct pms_text id = PMS_TEXT(buffer);

	if (!pms_elf_open(&object->image, path))
		return false;
	pms_address_build_id(&id, &object->image);
	if (strcmp(buffer, build_id) != 0) {
		pms_elf_close(&object->image);
		return false;
	}
	pms_dynamic_read(&object->dynamic, &object->image);
	pms_object_open(object, path);
	return true;
}

static struct pms_object *object_for(struct namer *namer, const struct pms_mapping_record *mapping)
{
	const struct pms_arena *arena = &namer->segment->arena;
	const char *build_id = pms_arena_text(arena, mapping->build_id);
	struct module_file *file = namer->files;
	char *path;

	while (file && file->mapping != mapping)
		file = file->next;
	if (file)
		return &file->object;
	file = checked(calloc(1, sizeof(*file)));
	*file = (struct module_file){.next = namer->files, .mapping = mapping};
	namer->files = file;
	path = format_text("/proc/%d/root%.4096s", namer->segment->pid,
			   pms_arena_text(arena, mapping->path));
	if (!open_if_same(&file->object, strstr(path, "/root") + strlen("/root"), build_id))
		open_if_same(&file->object, path, build_id);
	free(path);
	return &file->object;
}

static bool name_address(void *context, uint64_t address, struct pms_text *text)
{
	struct namer *namer = context;
	const struct pms_arena *arena = &namer->segment->arena;
	const struct pms_mapping_record *mapping;

	PMS_ARENA_EACH(arena, &namer->segment->header->mappings, mapping, sizeof(*mapping)) {
		if (address >= mapping->low && address < mapping->high) {
			pms_address_describe(text, object_for(namer, mapping),
					     pms_arena_text(arena, mapping->name),
					     address - mapping->base);
			return true;
		}
	}
	return false;
}

static const char *write_report(struct segment *segment, int fd, struct pms_report_options how,
				const char *ending, uint64_t until)
{
	struct pms_header header = *segment->header;
	struct namer namer = {.segment = segment};
	int error;

	if (header.control.is_partial)
		return "its segment is not whole, because /dev/shm was too small for it; only the process itself can report, when it ends";
	if (!segment->clock_rate)
		segment->clock_rate = header.clock_rate;
	header.clock_rate = segment->clock_rate;
	pms_arch_cpu_name(header.cpu, sizeof(header.cpu));
	pms_format(header.ending, sizeof(header.ending), "%s", ending);
	header.duration_ns = until - PMS_MIN(until, header.started_ns);
	if (how.waits)
		header.cpu_ns = proc_cpu_ns(segment->pid);
	how.header = &header;
	if (!how.is_posthumous)
		how.clock = header.clock_counts_ticks ? pms_arch_ticks()
						      : pms_sys_clock_ns(CLOCK_MONOTONIC_RAW);
	how.name_address = name_address;
	how.context = &namer;
	error = pms_report_write(&segment->arena, fd, &how);
	for (struct module_file *file; (file = namer.files); free(file)) {
		namer.files = file->next;
		pms_object_close(&file->object);
		pms_elf_close(&file->object.image);
	}
	return error ? "its report does not fit in memory; free some" : NULL;
}

/* Keeps the process from moving rows while they are read. As in Dekker's algorithm, each side sets
 * its own flag and then checks the other's. The tool's is a deadline, in case it is killed. */
static const char *claim(struct pms_control *control)
{
	for (int tries = 0; tries < MOVING_TRIES; tries++, usleep(MOVING_TRY_US)) {
		__atomic_store_n(&control->reading_until,
				 pms_sys_clock_ns(CLOCK_REALTIME) + CLAIM_NS, __ATOMIC_SEQ_CST);
		if (__atomic_load_n(&control->ended, __ATOMIC_SEQ_CST))
			return "it has just ended; read the report that it wrote";
		if (!__atomic_load_n(&control->moving_rows, __ATOMIC_SEQ_CST))
			return NULL;
	}
	return "it is stopped in the middle of moving its rows; let it continue";
}

static void restart_clock(struct segment *segment, uint64_t now)
{
	struct pms_hook_record *hook;

	segment->header->started_ns = now;
	PMS_ARENA_EACH(&segment->arena, &segment->header->hooks, hook, sizeof(*hook))
		hook->hooked_ns = 0;
}

const char *snapshot_take(struct segment *segment, int fd, bool resets)
{
	struct pms_header *header = segment->header;
	const char *problem = control_lock(segment);
	uint64_t now;

	if (problem)
		return problem;
	control_notify(segment);
	usleep(NOTIFY_WAIT_US);
	problem = claim(&header->control);
	now = pms_sys_clock_ns(CLOCK_REALTIME);
	if (!problem)
		problem = write_report(segment, fd,
				       (struct pms_report_options){.resets = resets, .waits = true},
				       "snapshot", now);
	if (!problem && resets)
		restart_clock(segment, now);
	pms_publish(&header->control.reading_until, 0);
	control_unlock(segment);
	return problem;
}

const char *snapshot_reset(struct segment *segment)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	const char *problem = nowhere < 0 ? "/dev/null cannot be opened; mount /dev"
					  : snapshot_take(segment, nowhere, true);

	if (nowhere >= 0)
		close(nowhere);
	return problem;
}

/* Unless the process came as far as its ending, the time of death, and so the duration, is not
 * known. */
static const char *recover(struct segment *segment, int fd, uint64_t died_ns)
{
	const struct pms_header *header = segment->header;
	char ending[sizeof(header->ending)];

	if (header->control.progress == PMS_PROGRESS_CONCLUDED) {
		pms_format(ending, sizeof(ending), "%.*s", (int)sizeof(ending) - 1, header->ending);
		return write_report(segment, fd, (struct pms_report_options){0}, ending,
				    header->started_ns + header->duration_ns);
	}
	if (segment->header->control.moving_rows && !segment->header->control.ended)
		complain(
			"pid %d: it died while summing the rows of a thread that had exited; that thread's calls may be missing, or there twice",
			segment->pid);
	return write_report(segment, fd, (struct pms_report_options){.is_posthumous = true},
			    "recovered", died_ns);
}

const char *snapshot_recover(struct segment *segment, int fd)
{
	return recover(segment, fd, 0);
}

const char *snapshot_recover_now(struct segment *segment, int fd)
{
	return recover(segment, fd, pms_sys_clock_ns(CLOCK_REALTIME));
}
