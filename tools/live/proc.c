#include "live/proc.h"

#include <dirent.h>
#include <stdlib.h>
#include <time.h>

#include "rt/text.h"
#include "segment/name.h"
#include "tool.h"

enum { PARENT_FIELD = 4 };

void pids_add(struct pids *pids, int pid)
{
	LENGTHEN(pids->items, pids->count, pids->count + 1);
	pids->items[pids->count - 1] = pid;
}

bool pids_have(const struct pids *pids, int pid)
{
	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] == pid)
			return true;
	return false;
}

FILE *proc_open(int pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

static struct pids numbers_in(const char *path)
{
	DIR *directory = opendir(path);
	struct pids pids = {0};

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		int pid = (int)strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			pids_add(&pids, pid);
	}
	if (directory)
		closedir(directory);
	return pids;
}

struct pids proc_tasks(int pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return numbers_in(path);
}

/* Only the main thread stays listed after it has exited. */
struct pids proc_threads(int pid)
{
	struct pids tasks = proc_tasks(pid);

	if (tasks.count && strchr("ZX", *proc_status(tasks.items[0], "State")))
		memmove(tasks.items, tasks.items + 1, --tasks.count * sizeof(*tasks.items));
	return tasks;
}

bool proc_is_running(int pid)
{
	struct pids threads = proc_threads(pid);

	free(threads.items);
	return threads.count;
}

int proc_parent(int pid)
{
	return pid > 0 ? (int)pms_segment_process_field(pid, PARENT_FIELD) : 0;
}

uint64_t proc_cpu_ns(int pid)
{
	struct timespec time;
	clockid_t clock;

	if (!pid || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) < 0)
		return 0;
	return time.tv_sec * PMS_NS_PER_SECOND + time.tv_nsec;
}

struct pids proc_family(int pid)
{
	struct pids all = numbers_in("/proc"), parents = {0}, family = {0};

	for (size_t i = 0; i < all.count; i++)
		pids_add(&parents, proc_parent(all.items[i]));
	pids_add(&family, pid);
	for (size_t next = 0; next < family.count; next++)
		for (size_t i = 0; i < parents.count; i++)
			if (parents.items[i] == family.items[next] && all.items[i] != pid)
				pids_add(&family, all.items[i]);
	free(all.items);
	free(parents.items);
	return family;
}

const char *proc_status(int pid, const char *name)
{
	static __thread char line[256];
	FILE *status = proc_open(pid, "status");
	size_t length = strlen(name);
	bool found = false;

	while (status && !found && fgets(line, sizeof(line), status))
		found = pms_starts_with(line, name) && line[length] == ':';
	if (status)
		fclose(status);
	return found ? pms_trim(line + length + 1) : "";
}

long proc_status_number(int pid, const char *name)
{
	return strtol(proc_status(pid, name), NULL, 10);
}

/* A line is "LOW-HIGH PERMISSIONS OFFSET DEVICE INODE PATH". */
static void add_mapping(struct proc_maps *maps, char *line)
{
	struct proc_mapping mapping = {.low = strtoull(line, &line, 16)};
	char *deleted;

	mapping.high = strtoull(line + 1, &line, 16);
	if (strlen(line) < strlen(" rwxp 0"))
		return;
	mapping.is_writable = line[2] == 'w';
	mapping.is_code = line[3] == 'x';
	mapping.is_shared = line[4] == 's';
	mapping.offset = strtoull(line + strlen(" rwxp"), &line, 16);
	line += strspn(line, " ");
	line += strcspn(line, " ");
	mapping.inode = strtoull(line, &line, 10);
	mapping.is_deleted = (deleted = strstr(line, " (deleted)\n"));
	if (deleted)
		*deleted = '\0';
	mapping.path = format_text("%s", pms_trim(line));
	LENGTHEN(maps->items, maps->count, maps->count + 1);
	maps->items[maps->count - 1] = mapping;
}

bool proc_maps_read(struct proc_maps *maps, int pid)
{
	FILE *file = proc_open(pid, "maps");
	char *line = NULL;
	size_t size = 0;

	*maps = (struct proc_maps){0};
	if (!file)
		return false;
	while (getline(&line, &size, file) > 0)
		add_mapping(maps, line);
	free(line);
	fclose(file);
	return true;
}

void proc_maps_free(struct proc_maps *maps)
{
	for (size_t i = 0; i < maps->count; i++)
		free(maps->items[i].path);
	free(maps->items);
	*maps = (struct proc_maps){0};
}
