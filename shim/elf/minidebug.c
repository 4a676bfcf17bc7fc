#include "elf/minidebug.h"

#ifdef PMS_WITHOUT_LIBLZMA
bool pms_minidebug_open(struct pms_image *debug, const struct pms_image *file)
{
	(void)file;
	*debug = (struct pms_image){0};
	return false;
}
#else
#include <lzma.h>

#include "elf/crc.h"
#include "elf/file.h"
#include "rt/pool.h"
#include "rt/sys.h"

#define UNPACKED_MAX (1024 * PMS_MIB)
#define DECODER_MEMORY_MAX (128 * PMS_MIB) /* xz -9 needs 65 MiB, most of which stays untouched */

/*
 * These two take the place of liblzma's own, which choose their code in constructors. Those have
 * not yet run when the library starts.
 */
uint32_t lzma_crc32(const uint8_t *buf, size_t size, uint32_t crc)
{
	return pms_crc32(buf, size, crc);
}

uint64_t lzma_crc64(const uint8_t *buf, size_t size, uint64_t crc)
{
	return pms_crc64(buf, size, crc);
}

static void *take(void *pool, size_t count, size_t size)
{
	return pms_pool_take(pool, count * size);
}

static void leave_to_pool(void *pool, void *memory)
{
	(void)pool;
	(void)memory;
}

/* On success, *size becomes the number of bytes that were written. */
static lzma_ret unpack(struct pms_bytes packed, uint8_t *out, size_t *size)
{
	struct pms_pool pool = {0};
	lzma_allocator allocator = {take, leave_to_pool, &pool};
	uint64_t memory = DECODER_MEMORY_MAX;
	size_t taken = 0, written = 0;
	lzma_ret result = lzma_stream_buffer_decode(&memory, 0, &allocator, packed.data, &taken,
						    packed.size, out, &written, *size);

	pms_pool_release(&pool);
	*size = written;
	return result;
}

bool pms_minidebug_open(struct pms_image *debug, const struct pms_image *file)
{
	struct pms_bytes packed = pms_elf_section(file, ".gnu_debugdata");
	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t room = pms_round_up(32 * packed.size, pms_page_size);
	     result == LZMA_BUF_ERROR && room && room <= UNPACKED_MAX; room *= 4) {
		uint8_t *data = pms_sys_map(room);
		size_t size = room;

		if (!data)
			break;
		result = unpack(packed, data, &size);
		if (result == LZMA_OK && pms_image_of_file(debug, data, size) &&
		    pms_elf_symbols(debug).count) {
			debug->file_size = room;
			return true;
		}
		pms_sys_unmap(data, room);
	}
	*debug = (struct pms_image){0};
	return false;
}
#endif
