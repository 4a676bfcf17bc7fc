#include "explore/jit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "rt/sort.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

/* A longer line ends the map, as a NUL does: the process could make it a sparse file of any size.
 */
#define LINE_BYTES (64 * PMS_KIB)

struct jit_symbol {
	uint64_t start, end;
	char *name;
};

static size_t rank(const struct jit_map *map, uint64_t address)
{
	return pms_rank(map->symbols, map->count, sizeof(*map->symbols), address);
}

/* New code replaces all that it overlaps. */
static void add_symbol(struct jit_map *map, struct jit_symbol symbol)
{
	size_t last = rank(map, symbol.end - 1), first = last;

	while (first && map->symbols[first - 1].end > symbol.start)
		free(map->symbols[--first].name);
	if (map->count == map->room)
		LENGTHEN(map->symbols, map->room, 2 * map->room + 64);
	memmove(map->symbols + first + 1, map->symbols + last,
		(map->count - last) * sizeof(symbol));
	map->symbols[first] = symbol;
	map->count = map->count + 1 - (last - first);
}

/* A line is "START SIZE NAME", in hexadecimal. */
static void add_line(struct jit_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

	if (start + size > start && *line == ' ')
		add_symbol(map, (struct jit_symbol){start, start + size,
						    format_text("%s", pms_trim(line))});
}

/* Anyone can make a file of that name, so it must be a plain file of the process's owner, or of the
 * user. */
static FILE *open_map(int pid)
{
	char path[64];
	struct stat process = {.st_uid = geteuid()}, status;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	stat(path, &process);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (status.st_uid == process.st_uid || status.st_uid == geteuid()))
		return checked(fdopen(fd, "r"));
	close(fd);
	return NULL;
}

static void read_more(struct jit_map *map, int pid)
{
	FILE *file = open_map(pid);
	char line[LINE_BYTES];
	size_t length;

	if (!file)
		return;
	fseeko(file, (off_t)map->read_bytes, SEEK_SET);
	while (fgets(line, sizeof(line), file) && (length = strlen(line)) &&
	       line[length - 1] == '\n') {
		map->read_bytes += length;
		add_line(map, line);
	}
	fclose(file);
}

const char *jit_name(struct jit_map *map, int pid, uint64_t address, uint64_t now)
{
	size_t after;

	if (now >= map->looked_ns) {
		map->looked_ns = pms_sys_clock_ns(CLOCK_MONOTONIC);
		read_more(map, pid);
	}
	after = rank(map, address);
	return after && address < map->symbols[after - 1].end ? map->symbols[after - 1].name : NULL;
}

void jit_free(struct jit_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->symbols[i].name);
	free(map->symbols);
}
