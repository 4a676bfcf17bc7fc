#include "segment/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include "rt/file.h"
#include "rt/memory.h"
#include "rt/sys.h"
#include "rt/valgrind.h"

#define RECORD_ALIGNMENT 8
#define BLOCK_SIZE_MAX (32 * PMS_MIB)
#define ROOM_FOR_NOTES (16 * PMS_KIB)
#define SHARE_STEP (128 * PMS_KIB) /* the file system is looked at again after this much */
#define LEFT_FREE_MAX (1024 * PMS_MIB)
#define CROWDED_SHARE 32
#define FEW_FILES 4
#define ACCESS (PROT_READ | PROT_WRITE)

static size_t chunk_size(unsigned chunk)
{
	return PMS_ARENA_FIRST_CHUNK << chunk;
}

/*
 * Allocates a page of the file by making the kernel store the signal mask in it. On a full file
 * system that fails with EFAULT, whereas a store of our own would raise SIGBUS.
 */
static bool allocate_page(char *page)
{
	if (pms_sys(SYS_rt_sigprocmask, SIG_BLOCK, 0, page, sizeof(uint64_t)) < 0)
		return false;
	memset(page, 0, sizeof(uint64_t));
	return true;
}

/*
 * Whether the file may take another page. All processes together leave most of a small file system
 * free. Where others have used it already, each takes only a little of what is left, and nothing if
 * there are so many files, which may all be segments, that a step for each would fill it.
 */
static bool take_share(struct pms_arena *arena)
{
	struct pms_share *share = &arena->share;
	struct statfs system = {0};

	if (share->taken % SHARE_STEP == 0 && !share->is_spent) {
		if (pms_sys(SYS_statfs, arena->path, &system) == 0) {
			share->size = system.f_blocks * system.f_bsize;
			share->free = system.f_bavail * system.f_bsize;
		}
		share->is_spent =
			share->free < PMS_MIN(share->size / 4 * 3, LEFT_FREE_MAX) &&
			(share->taken > share->free / CROWDED_SHARE ||
			 system.f_files - system.f_ffree > share->free / SHARE_STEP + FEW_FILES);
	}
	share->taken += pms_page_size;
	share->free -= PMS_MIN(share->free, pms_page_size);
	return !share->is_spent;
}

/*
 * Allocates the pages that begin within the range, which lies in one chunk. A page that the file
 * system has no room for is replaced by private memory, and the segment is marked as partial.
 */
static bool commit(struct pms_arena *arena, uint64_t from, uint64_t to)
{
	for (from = pms_round_up(from, pms_page_size); arena->shared && from < to;
	     from += pms_page_size) {
		char *page = pms_arena_address(arena, from);

		if (from < arena->committed || (take_share(arena) && allocate_page(page)))
			continue;
		if (!pms_sys_mmap((uintptr_t)page, pms_page_size, ACCESS,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, NULL))
			return false;
		arena->share.is_spent = true;
		pms_arena_header(arena)->control.is_partial = true;
	}
	return true;
}

/*
 * Maps the next chunk of the file without a descriptor, which the program might have closed: mremap
 * with an old size of 0 duplicates the previous chunk's last page and extends it.
 */
static char *map_after_previous(const struct pms_arena *arena, unsigned chunk)
{
	long clone = -ENOMEM;

	if (arena->chunks[chunk - 1])
		clone = pms_sys(SYS_mremap,
				arena->chunks[chunk - 1] + chunk_size(chunk - 1) - pms_page_size, 0,
				pms_page_size + chunk_size(chunk), MREMAP_MAYMOVE);
	if (clone <= 0)
		return NULL;
	pms_sys_unmap((void *)clone, pms_page_size);
	return (char *)clone + pms_page_size;
}

/* Valgrind does not have that form of mremap. */
static char *map_by_name(const struct pms_arena *arena, unsigned chunk)
{
	int fd = pms_file_open(arena->path, O_RDWR | O_NOFOLLOW);
	long start = fd < 0 ? fd
			    : pms_sys(SYS_mmap, 0, chunk_size(chunk), ACCESS, MAP_SHARED, fd,
				      pms_arena_chunk_start(chunk));

	pms_file_close(fd);
	return start > 0 ? (char *)start : NULL;
}

static char *map_shared(const struct pms_arena *arena, unsigned chunk)
{
	if (!arena->shared || arena->share.is_spent)
		return NULL;
	return pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0) ? map_by_name(arena, chunk)
							       : map_after_previous(arena, chunk);
}

static char *map_chunk(struct pms_arena *arena, unsigned chunk)
{
	char *start = map_shared(arena, chunk);

	if (start)
		return start;
	pms_arena_header(arena)->control.is_partial = arena->shared;
	return pms_sys_map(chunk_size(chunk));
}

static bool map_first(struct pms_arena *arena, int fd)
{
	char *first = fd < 0 ? NULL : pms_sys_mmap(0, chunk_size(0), ACCESS, MAP_SHARED, fd, NULL);

	arena->shared = first && allocate_page(first);
	if (!arena->shared)
		pms_sys_unmap(first, chunk_size(0));
	arena->chunks[0] = arena->shared ? first : pms_sys_map(chunk_size(0));
	return arena->chunks[0];
}

bool pms_arena_create(struct pms_arena *arena, int fd, const char *path)
{
	*arena = (struct pms_arena){.used = sizeof(struct pms_header), .path = path};
	if (!map_first(arena, fd) || !commit(arena, 1, arena->used))
		return false;
	pms_arena_header(arena)->used = arena->used;
	return true;
}

void pms_arena_set_aside(struct pms_arena *arena, size_t size, bool commits)
{
	uint64_t at = pms_round_up(arena->used, pms_page_size);
	uint64_t end = PMS_MIN(at + size, PMS_ARENA_SIZE);

	if (!arena->shared || pms_arena_header(arena)->control.is_partial || arena->committed)
		return;
	for (unsigned chunk = 1; pms_arena_chunk_start(chunk) < end; chunk++)
		if (!arena->chunks[chunk] && !(arena->chunks[chunk] = map_shared(arena, chunk)))
			end = pms_arena_chunk_start(chunk);
	if (commits) {
		while (at < end && take_share(arena) && allocate_page(pms_arena_address(arena, at)))
			at += pms_page_size;
		arena->committed = end = at;
		arena->rest_of_block = (struct pms_block){0};
	}
	arena->limit = end;
	arena->block_size = 0;
}

void pms_arena_view(struct pms_arena *arena, char *file)
{
	*arena = (struct pms_arena){0};
	for (unsigned chunk = 0; chunk < PMS_ARENA_CHUNKS; chunk++)
		arena->chunks[chunk] = file + pms_arena_chunk_start(chunk);
}

/* `start` is page-aligned. */
static bool copy_range(struct pms_arena *to, const struct pms_arena *from, uint64_t start,
		       uint64_t end)
{
	while (start < end) {
		uint64_t stop = PMS_MIN(end, pms_arena_chunk_start(pms_arena_chunk_of(start) + 1));
		bool was_partial = pms_arena_header(to)->control.is_partial;

		if (!commit(to, start, stop))
			return false;
		was_partial |= pms_arena_header(to)->control.is_partial;
		memcpy(pms_arena_address(to, start), pms_arena_address(from, start), stop - start);
		pms_arena_header(to)->control.is_partial = was_partial;
		start = stop;
	}
	return true;
}

/* Copies all but the rows. `layout` says where those are. */
static bool copy_records(struct pms_arena *to, const struct pms_arena *from,
			 const struct pms_arena *layout)
{
	uint64_t at = 0;

	for (unsigned i = 0; i < layout->block_count; at = layout->blocks[i++].end)
		if (!copy_range(to, from, at, layout->blocks[i].start))
			return false;
	return copy_range(to, from, at, layout->used);
}

bool pms_arena_can_move(void)
{
	return pms_seccomp_allows(SYS_mremap, 1, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED, 1);
}

/*
 * Moves each copied chunk over the original. mremap moves only one mapping at a time, so a chunk in
 * which commit() has replaced pages is moved page by page.
 */
static bool move_back(struct pms_arena *arena, const struct pms_arena *copy)
{
	for (unsigned chunk = 0; chunk < PMS_ARENA_CHUNKS && arena->chunks[chunk]; chunk++)
		for (size_t done = 0, step = chunk_size(chunk); done < chunk_size(chunk);) {
			if (pms_sys(SYS_mremap, copy->chunks[chunk] + done, step, step,
				    MREMAP_MAYMOVE | MREMAP_FIXED, arena->chunks[chunk] + done) > 0)
				done += step;
			else if (step > pms_page_size)
				step = pms_page_size;
			else
				return false;
		}
	return true;
}

/* The same for a private copy, without mremap. */
static bool copy_back(struct pms_arena *arena, const struct pms_arena *copy)
{
	bool copied = true;

	for (unsigned chunk = 0; copied && chunk < PMS_ARENA_CHUNKS && arena->chunks[chunk];
	     chunk++)
		copied = pms_sys_mmap((uintptr_t)arena->chunks[chunk], chunk_size(chunk), ACCESS,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
				      NULL);
	arena->shared = false;
	copied = copied && copy_records(arena, copy, arena);
	for (unsigned chunk = 0; chunk < PMS_ARENA_CHUNKS; chunk++)
		pms_sys_unmap(copy->chunks[chunk], chunk_size(chunk));
	return copied;
}

bool pms_arena_leave_parent(struct pms_arena *arena, int fd)
{
	static struct pms_arena copy; /* static, because a probe has little stack */
	bool copied;

	memset(&copy, 0, sizeof(copy));
	copy.path = arena->path;
	copied = map_first(&copy, fd);
	for (unsigned chunk = 1; copied && chunk < PMS_ARENA_CHUNKS && arena->chunks[chunk];
	     chunk++)
		copied = (copy.chunks[chunk] = map_chunk(&copy, chunk)) != NULL;
	copied = copied && copy_records(&copy, arena, arena) &&
		 (pms_arena_can_move() ? move_back : copy_back)(arena, &copy);
	for (unsigned chunk = 0; chunk < PMS_ARENA_CHUNKS && copy.chunks[chunk]; chunk++)
		pms_memory_forget(copy.chunks[chunk], chunk_size(chunk));
	arena->shared = copy.shared;
	arena->share = copy.share;
	arena->rest_of_block = (struct pms_block){0};
	arena->block_size = arena->limit = arena->committed = 0;
	if (copied)
		pms_arena_header(arena)->used = arena->used;
	return copied;
}

static void exclude_from_fork(struct pms_arena *arena, uint64_t start, uint64_t end)
{
	struct pms_block *last = &arena->blocks[arena->block_count - !!arena->block_count];

	if (arena->block_count && last->end == start)
		last->end = end;
	else if (arena->block_count < PMS_ARENA_BLOCKS && start < end)
		arena->blocks[arena->block_count++] = (struct pms_block){start, end};
}

/* Reserves a range of offsets. Its pages must be committed before they are touched. */
static pms_ref reserve(struct pms_arena *arena, size_t size, size_t alignment)
{
	uint64_t at = pms_round_up(arena->used, alignment);

	for (unsigned chunk = pms_arena_chunk_of(at); chunk < PMS_ARENA_CHUNKS;
	     at = pms_arena_chunk_start(++chunk)) {
		if ((arena->limit && at + size > arena->limit) ||
		    (!arena->chunks[chunk] && !(arena->chunks[chunk] = map_chunk(arena, chunk))))
			return 0;
		if (size <= pms_arena_chunk_start(chunk + 1) - at) {
			exclude_from_fork(arena, pms_round_up(arena->used, pms_page_size),
					  pms_round_down(at, pms_page_size));
			pms_publish(&arena->used, (uint32_t)(at + size));
			pms_publish(&pms_arena_header(arena)->used, arena->used);
			return (pms_ref)at;
		}
	}
	return 0;
}

pms_ref pms_arena_take(struct pms_arena *arena, size_t size, size_t alignment)
{
	pms_ref ref = reserve(arena, size, alignment);

	return ref && commit(arena, ref, ref + size) ? ref : 0;
}

pms_ref pms_arena_take_for_row(struct pms_arena *arena, size_t size)
{
	struct pms_block *rest = &arena->rest_of_block;
	size_t block = pms_round_up(PMS_MAX(arena->block_size, PMS_MAX(size, 16 * PMS_KIB)),
				    pms_page_size);

	if (size > rest->end - rest->start) {
		/* Some room is left for the notes that say what was lost. */
		if (arena->limit && arena->limit - arena->used < block + ROOM_FOR_NOTES)
			return 0;
		rest->end = rest->start = reserve(arena, block, pms_page_size);
		if (!rest->start)
			return 0;
		rest->end += block;
		exclude_from_fork(arena, rest->start, rest->end);
		arena->block_size =
			PMS_MIN(2 * block, arena->limit ? PMS_ARENA_FIRST_CHUNK : BLOCK_SIZE_MAX);
	}
	rest->start += size;
	return commit(arena, rest->start - size, rest->start) ? rest->start - size : 0;
}

/* The address of `ref`, and in *room the bytes in use from there to the end of its chunk. */
static char *locate(const struct pms_arena *arena, pms_ref ref, size_t *room)
{
	uint64_t used = pms_arena_used(arena);
	unsigned chunk = pms_arena_chunk_of(ref);

	if (ref < sizeof(struct pms_header) || ref >= used || chunk >= PMS_ARENA_CHUNKS ||
	    !arena->chunks[chunk])
		return NULL;
	*room = PMS_MIN(used, pms_arena_chunk_start(chunk + 1)) - ref;
	return arena->chunks[chunk] + (ref - pms_arena_chunk_start(chunk));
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

void pms_arena_trim(struct pms_arena *arena, struct pms_list *list)
{
	pms_ref *link = &list->first, *next;

	list->last = 0;
	/* Offsets increase along these lists, and the parent's additions lie beyond `used`. */
	for (; *link > list->last && (next = pms_arena_at(arena, *link, sizeof(*next)));
	     link = next)
		list->last = *link;
	*link = 0;
}

void pms_arena_add_line(struct pms_arena *arena, struct pms_list *list, const char *text)
{
	struct pms_text_record line = {.text = pms_arena_add_text(arena, text)};

	if (line.text)
		pms_arena_add(arena, list, &line, sizeof(line));
}
