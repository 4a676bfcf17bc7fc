/*
 * The arena is the allocator of the segment. Records refer to each other by offset (pms_ref), so
 * that another process can read them. The offsets are backed by chunks that double in size and are
 * mapped on demand. A record never moves and never spans two chunks.
 *
 * One writer adds at a time. Readers take no lock, and check every offset. The chunks are parts of
 * one sparse file, or private memory if there is no file. No page is touched before the file system
 * has allocated it, since touching it on a full one raises SIGBUS. The program may need that file
 * system too, so the arena takes only a share of it, and then goes on in private memory.
 */
#pragma once

#include "segment/records.h"

#define PMS_ARENA_FIRST_CHUNK (128 * PMS_KIB)
#define PMS_ARENA_CHUNKS 13
#define PMS_ARENA_SIZE (PMS_ARENA_FIRST_CHUNK * ((1 << PMS_ARENA_CHUNKS) - 1)) /* nearly 1 GiB */
#define PMS_ARENA_BLOCKS 64
#define PMS_CACHE_LINE 64

struct pms_arena {
	char *chunks[PMS_ARENA_CHUNKS];
	uint32_t used; /* the writer's own copy; 0 in a reader */
	bool shared;   /* backed by the file */
	/* The file's name, or "" once it has none. The arena's creator owns the string. */
	const char *path;
	struct pms_share {
		uint64_t taken; /* bytes of the file that have been allocated */
		/* The file system's size and free bytes, as last seen. Both are 0 if not known. */
		uint64_t size, free;
		bool is_spent; /* new pages are private */
	} share;
	/* Ranges that hold only rows or padding. A forked child does not copy them. */
	struct pms_block {
		pms_ref start, end;
	} blocks[PMS_ARENA_BLOCKS], rest_of_block;
	uint32_t block_count, block_size;
	/* If not 0: where the room that was set aside ends, and how much of it has its pages. */
	uint32_t limit, committed;
};

/* `fd` is an empty file of PMS_ARENA_SIZE bytes at `path`, or -1. It is not needed afterwards. */
bool pms_arena_create(struct pms_arena *arena, int fd, const char *path);
/*
 * For a forked child: replaces the mappings that it shares with its parent by copies in `fd`, at
 * the same addresses. Rows are not copied.
 */
bool pms_arena_leave_parent(struct pms_arena *arena, int fd);
/* False if a filter forbids mremap. The copies must then be private, so `fd` must be -1. */
bool pms_arena_can_move(void);
/*
 * For a process that is about to lose the means to extend its segment: maps `size` more bytes now,
 * and with `commits` allocates their pages too. The arena never grows past those, and so stays
 * whole.
 */
void pms_arena_set_aside(struct pms_arena *arena, size_t size, bool commits);
/* For a reader, which has mapped the whole file. */
void pms_arena_view(struct pms_arena *arena, char *file);

static inline struct pms_header *pms_arena_header(const struct pms_arena *arena)
{
	return (struct pms_header *)arena->chunks[0];
}

PMS_INLINE unsigned pms_arena_chunk_of(uint64_t offset)
{
	return 63 - __builtin_clzll(offset / PMS_ARENA_FIRST_CHUNK + 1);
}

PMS_INLINE uint64_t pms_arena_chunk_start(unsigned chunk)
{
	return PMS_ARENA_FIRST_CHUNK * ((1ULL << chunk) - 1);
}

/* The offset must be known to lie in a chunk that is mapped. */
PMS_INLINE char *pms_arena_address(const struct pms_arena *arena, uint64_t offset)
{
	/* The top bit of this sum tells the chunk, and the rest is the place in it. */
	uint64_t sum = offset + PMS_ARENA_FIRST_CHUNK;
	size_t top = 63 ^ __builtin_clzll(sum);

	return arena->chunks[top - __builtin_ctzll(PMS_ARENA_FIRST_CHUNK)] + (sum ^ 1ULL << top);
}

static inline uint32_t pms_arena_used(const struct pms_arena *arena)
{
	return pms_acquire(arena->used ? &arena->used : &pms_arena_header(arena)->used);
}

/* These return the offset of zeroed memory, or 0 if the arena is full. */
pms_ref pms_arena_take(struct pms_arena *arena, size_t size, size_t alignment);
pms_ref pms_arena_take_for_row(struct pms_arena *arena, size_t size);
/* Copies a string in. Returns 0 if `text` is NULL or there is no room. */
pms_ref pms_arena_add_text(struct pms_arena *arena, const char *text);
/* Appends a record to a list. Readers may see it at once, so it must be complete. */
void pms_arena_append(struct pms_arena *arena, struct pms_list *list, pms_ref record);
/* Copies a record in and appends it. Returns the copy's offset, or 0. */
pms_ref pms_arena_add(struct pms_arena *arena, struct pms_list *list, const void *record,
		      size_t size);
/* For a forked child: drops the records that its parent appended after the fork. */
void pms_arena_trim(struct pms_arena *arena, struct pms_list *list);
void pms_arena_add_line(struct pms_arena *arena, struct pms_list *list, const char *text);

/* NULL unless `size` bytes at `ref` lie in the arena, aligned for a record. */
void *pms_arena_at(const struct pms_arena *arena, pms_ref ref, size_t size);
/* "" unless a whole string lies at `ref`. */
const char *pms_arena_text(const struct pms_arena *arena, pms_ref ref);

/* Walks a list of records of `size` bytes. A damaged list that loops still comes to an end. */
#define PMS_ARENA_EACH(arena, list, record, size)                                                  \
	for (size_t record##_budget = pms_arena_used(arena) / (size),                              \
		    record##_ref = pms_acquire(&(list)->first);                                    \
	     record##_budget-- && ((record) = pms_arena_at(arena, record##_ref, size));            \
	     record##_ref = pms_acquire(&(record)->next))
