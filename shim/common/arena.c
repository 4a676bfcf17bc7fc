#include "common/arena.h"

#include <string.h>

#include "rt/sys.h"

#define RECORD_ALIGNMENT 8

static unsigned chunk_of(uint64_t offset)
{
	return 63 - __builtin_clzll(offset / PMS_ARENA_FIRST_CHUNK + 1);
}

static uint64_t chunk_start(unsigned chunk)
{
	return PMS_ARENA_FIRST_CHUNK * ((1ULL << chunk) - 1);
}

bool pms_arena_create(struct pms_arena *arena)
{
	*arena = (struct pms_arena){{pms_sys_map(PMS_ARENA_FIRST_CHUNK)}};
	if (arena->chunks[0])
		pms_arena_header(arena)->used = sizeof(struct pms_header);
	return arena->chunks[0];
}

pms_ref pms_arena_take(struct pms_arena *arena, size_t size, size_t alignment)
{
	struct pms_header *header = pms_arena_header(arena);
	uint64_t at = pms_round_up(header->used, alignment);
	unsigned chunk = chunk_of(at);

	while (chunk < PMS_ARENA_CHUNKS && size > chunk_start(chunk + 1) - at)
		at = chunk_start(++chunk);
	if (chunk >= PMS_ARENA_CHUNKS)
		return 0;
	if (!arena->chunks[chunk])
		arena->chunks[chunk] = pms_sys_map(PMS_ARENA_FIRST_CHUNK << chunk);
	if (!arena->chunks[chunk])
		return 0;
	pms_publish(&header->used, (uint32_t)(at + size));
	return (pms_ref)at;
}

/* The address of `ref`, and in *room the bytes in use from there to the end of its chunk. */
static char *locate(const struct pms_arena *arena, pms_ref ref, size_t *room)
{
	uint64_t used = pms_acquire(&pms_arena_header(arena)->used);
	unsigned chunk = chunk_of(ref);

	if (ref < sizeof(struct pms_header) || ref >= used || chunk >= PMS_ARENA_CHUNKS ||
	    !arena->chunks[chunk])
		return NULL;
	*room = PMS_MIN(used, chunk_start(chunk + 1)) - ref;
	return arena->chunks[chunk] + (ref - chunk_start(chunk));
}

void *pms_arena_at(const struct pms_arena *arena, pms_ref ref, size_t size)
{
	size_t room = 0;
	char *start = locate(arena, ref, &room);

	return size <= room && ref % RECORD_ALIGNMENT == 0 ? start : NULL;
}

const char *pms_arena_text(const struct pms_arena *arena, pms_ref ref)
{
	size_t room = 0;
	const char *start = locate(arena, ref, &room);

	return start && memchr(start, '\0', room) ? start : "";
}

static pms_ref add_copy(struct pms_arena *arena, const void *data, size_t size, size_t alignment)
{
	pms_ref ref = pms_arena_take(arena, size, alignment);
	size_t room;
	char *copy = locate(arena, ref, &room);

	if (copy)
		memcpy(copy, data, size);
	return ref;
}

pms_ref pms_arena_add_text(struct pms_arena *arena, const char *text)
{
	return text ? add_copy(arena, text, strlen(text) + 1, 1) : 0;
}

void pms_arena_append(struct pms_arena *arena, struct pms_list *list, pms_ref record)
{
	pms_ref *last = pms_arena_at(arena, list->last, sizeof(pms_ref));

	pms_publish(last ? last : &list->first, record);
	list->last = record;
}

pms_ref pms_arena_add(struct pms_arena *arena, struct pms_list *list, const void *record,
		      size_t size)
{
	pms_ref ref = add_copy(arena, record, size, RECORD_ALIGNMENT);

	if (ref)
		pms_arena_append(arena, list, ref);
	return ref;
}

void pms_arena_add_line(struct pms_arena *arena, struct pms_list *list, const char *text)
{
	struct pms_text_record line = {.text = pms_arena_add_text(arena, text)};

	if (line.text)
		pms_arena_add(arena, list, &line, sizeof(line));
}
