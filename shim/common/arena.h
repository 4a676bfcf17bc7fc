/*
 * The arena: one range of offsets, backed by chunks that double in size, so that it takes address
 * space only as it fills. A record never moves and never spans two chunks.
 *
 * One writer adds at a time. Readers need no lock, and trust no offset.
 */
#pragma once

#include "common/records.h"

#define PMS_ARENA_FIRST_CHUNK (128 * PMS_KIB)
#define PMS_ARENA_CHUNKS 13 /* 1 GiB in all */
#define PMS_CACHE_LINE 64

struct pms_arena {
	char *chunks[PMS_ARENA_CHUNKS];
};

bool pms_arena_create(struct pms_arena *arena);

static inline struct pms_header *pms_arena_header(const struct pms_arena *arena)
{
	return (struct pms_header *)arena->chunks[0];
}

/* Zeroed memory, or 0 when there is none. */
pms_ref pms_arena_take(struct pms_arena *arena, size_t size, size_t alignment);
/* 0 for NULL too. */
pms_ref pms_arena_add_text(struct pms_arena *arena, const char *text);
/* Publishes a finished record. */
void pms_arena_append(struct pms_arena *arena, struct pms_list *list, pms_ref record);
/* Copies a record in and appends it. Returns the copy's offset, or 0. */
pms_ref pms_arena_add(struct pms_arena *arena, struct pms_list *list, const void *record,
		      size_t size);
void pms_arena_add_line(struct pms_arena *arena, struct pms_list *list, const char *text);

/* NULL unless `size` bytes at `ref` lie in the arena, aligned for a record. */
void *pms_arena_at(const struct pms_arena *arena, pms_ref ref, size_t size);
/* "" unless a whole string lies at `ref`. */
const char *pms_arena_text(const struct pms_arena *arena, pms_ref ref);

/* Walks a list of records of `size` bytes. A damaged list that loops still comes to an end. */
#define PMS_ARENA_EACH(arena, list, record, size)                                                  \
	for (size_t record##_budget = pms_arena_header(arena)->used / 8,                           \
		    record##_ref = pms_acquire(&(list)->first);                                    \
	     record##_budget-- && ((record) = pms_arena_at(arena, record##_ref, size));            \
	     record##_ref = pms_acquire(&(record)->next))
