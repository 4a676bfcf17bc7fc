#include "explore/records.h"

#include <stdlib.h>
#include <string.h>

#include "tool.h"

/* The layouts of perf_event_open(2). */
struct ids {
	int32_t pid, tid;
};

struct sample_layout {
	uint64_t ip;
	struct ids ids;
	uint64_t time, abi;
	uint64_t words[]; /* registers, the room for the stack, the stack, and how much is valid */
};

struct map_layout {
	struct ids ids;
	uint64_t start, length, offset, device, inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct name_layout {
	struct ids ids;
	char name[];
};

struct task_layout {
	int32_t pid, parent_pid, tid, parent_tid;
};

static struct perf_record *make(enum record_kind kind, struct ids ids, const void *data,
				size_t size)
{
	struct perf_record *record = checked(malloc(sizeof(*record) + size + 1));

	*record = (struct perf_record){.kind = kind, .pid = ids.pid, .tid = ids.tid, .size = size};
	memcpy(record->data, data, size);
	record->data[size] = '\0';
	return record;
}

static struct perf_record *parse_sample(const struct sample_layout *sample)
{
	const uint64_t *stack = sample->words + REGISTER_COUNT;
	bool is_native = sample->abi == PERF_SAMPLE_REGS_ABI_64;
	size_t size = is_native && stack[0] ? stack[1 + stack[0] / sizeof(*stack)] : 0;
	struct perf_record *record = make(RECORD_SAMPLE, sample->ids, stack + 1, size);

	for (int i = 0; is_native && i < REGISTER_COUNT; i++)
		register_set(&record->registers, i, sample->words[i]);
	register_set(&record->registers, REGISTER_IP, sample->ip);
	record->time = sample->time;
	return record;
}

static struct perf_record *parse_other(const struct perf_event_header *header)
{
	const struct map_layout *map = (const void *)(header + 1);
	const struct name_layout *name = (const void *)(header + 1);
	const struct task_layout *task = (const void *)(header + 1);
	struct perf_record *record;

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		record = make(RECORD_MAP, map->ids, map->path, strlen(map->path));
		record->range = (struct mapped_range){map->start, map->start + map->length,
						      map->offset, map->inode};
		return record;
	case PERF_RECORD_COMM:
		return make(header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME,
			    name->ids, name->name, strlen(name->name));
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record = make(header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT,
			      (struct ids){task->pid, task->tid}, "", 0);
		record->parent_tid = task->parent_tid;
		return record;
	default:
		return NULL;
	}
}

struct perf_record *record_parse(const struct perf_event_header *header, uint64_t *lost)
{
	const uint64_t *words = (const void *)header;
	struct perf_record *record;

	if (header->type == PERF_RECORD_SAMPLE)
		return parse_sample((const void *)(header + 1));
	if (header->type == PERF_RECORD_LOST)
		*lost += words[2];
	record = parse_other(header);
	if (record)
		record->time = words[header->size / sizeof(*words) - 1];
	return record;
}
