#include "explore/space.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "live/proc.h"
#include "rt/sort.h"
#include "rt/sys.h"
#include "tool.h"

static size_t rank(const struct space *space, uint64_t address)
{
	return pms_rank(space->mappings, space->count, sizeof(*space->mappings), address);
}

static bool continues(const struct mapping *old, const struct mapping *new)
{
	return old->module == new->module &&
	       (old->file_start == new->file_start || new->module->role == MODULE_JIT);
}

/* Puts the mapping in place of those from `first` to before `last`, but for their outer ends. */
static void splice(struct space *space, struct mapping mapping, size_t first, size_t last)
{
	struct mapping parts[3];
	size_t count = 0, before = space->count;

	if (first < last && space->mappings[first].start < mapping.start) {
		parts[count] = space->mappings[first];
		parts[count++].end = mapping.start;
	}
	parts[count++] = mapping;
	if (first < last && space->mappings[last - 1].end > mapping.end) {
		parts[count] = space->mappings[last - 1];
		parts[count++].start = mapping.end;
	}
	space->mappings = checked(reallocarray(space->mappings, before + count, sizeof(mapping)));
	memmove(space->mappings + first + count, space->mappings + last,
		(before - last) * sizeof(mapping));
	memcpy(space->mappings + first, parts, count * sizeof(mapping));
	space->count = before + count - (last - first);
}

void space_add(struct space *space, struct mapped_range range, const char *path)
{
	struct mapping mapping = {range.start, range.end, range.start - range.offset,
				  code_module(space->code, path, range.inode)};
	size_t last = rank(space, range.end - 1), first = last;

	while (first && space->mappings[first - 1].end > range.start)
		first--;
	/* The kernel reports every change of protection, of which a JIT compiler makes many. */
	for (size_t i = first; i < last; i++) {
		const struct mapping *old = &space->mappings[i];

		if (continues(old, &mapping)) {
			mapping.start = PMS_MIN(mapping.start, old->start);
			mapping.end = PMS_MAX(mapping.end, old->end);
		} else {
			space->serial++;
		}
	}
	splice(space, mapping, first, last);
	if (mapping.module->role == MODULE_PMSHIM)
		space->library_code = mapping.start;
	if (!space->program)
		space->program = mapping.module;
}

/* A deleted file is spelled as in perf's records and in /proc/PID/exe. */
static void add_listed(struct space *space, const struct proc_mapping *mapping, const char *program)
{
	char *path = format_text("%s%s", mapping->path, mapping->is_deleted ? " (deleted)" : "");

	space_add(
		space,
		(struct mapped_range){mapping->low, mapping->high, mapping->offset, mapping->inode},
		path);
	if (strcmp(path, program) == 0)
		space->program = code_module(space->code, path, mapping->inode);
	free(path);
}

void space_read(struct space *space)
{
	char path[32], program[PMS_PATH_MAX] = {0};
	struct proc_maps maps;

	space->read_ns = pms_sys_clock_ns(CLOCK_MONOTONIC);
	snprintf(path, sizeof(path), "/proc/%d/exe", space->pid);
	if (readlink(path, program, sizeof(program) - 1) < 0)
		return;
	proc_maps_read(&maps, space->pid);
	for (size_t i = 0; i < maps.count; i++)
		if (maps.items[i].is_code)
			add_listed(space, &maps.items[i], program);
	proc_maps_free(&maps);
}

void space_inherit(struct space *child, const struct space *parent)
{
	LENGTHEN(child->mappings, child->count, parent->count);
	for (size_t i = 0; i < parent->count; i++)
		child->mappings[i] = parent->mappings[i];
	child->program = parent->program;
	child->library_code = parent->library_code;
}

void space_free(struct space *space)
{
	free(space->mappings);
	jit_free(&space->jit);
}

const struct mapping *space_mapping(const struct space *space, uint64_t address)
{
	size_t after = rank(space, address);

	return after && address < space->mappings[after - 1].end ? &space->mappings[after - 1]
								 : NULL;
}

const struct mapping *space_find(struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_mapping(space, address);

	if (mapping)
		module_open(space->code, mapping->module, space->pid);
	return mapping;
}

uint64_t mapping_bias(const struct mapping *mapping)
{
	const struct pms_image *image = &mapping->module->file.object.image;

	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		uint64_t start = mapping->file_start + segment->p_offset;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && start < mapping->end &&
		    start + segment->p_filesz > mapping->start)
			return start - segment->p_vaddr;
	}
	return mapping->file_start;
}

size_t space_peek(const struct space *space, uint64_t address, void *to, size_t size)
{
	struct iovec here = {to, size}, there = {(void *)address, size};
	ssize_t count = process_vm_readv(space->pid, &here, 1, &there, 1, 0);

	return count > 0 ? count : 0;
}
