#include "rt/pool.h"

#include <string.h>

#include "rt/sys.h"

#define FIRST_BLOCK_SIZE (16 * PMS_KIB)
#define BLOCK_SIZE_MAX PMS_MIB

struct pms_pool_block {
	struct pms_pool_block *previous;
	size_t size;
};

static bool grow(struct pms_pool *pool, size_t needed)
{
	size_t size =
		pool->blocks ? PMS_MIN(2 * pool->blocks->size, BLOCK_SIZE_MAX) : FIRST_BLOCK_SIZE;
	struct pms_pool_block *block;

	size = pms_round_up(PMS_MAX(size, needed + sizeof(*block)), pms_page_size);
	block = pms_sys_map(size);
	if (!block)
		return false;
	*block = (struct pms_pool_block){pool->blocks, size};
	*pool = (struct pms_pool){block, (char *)(block + 1), size - sizeof(*block)};
	return true;
}

void *pms_pool_take(struct pms_pool *pool, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = pms_round_up(size ? size : 1, 16);
	if (size > pool->left && !grow(pool, size))
		return NULL;
	pool->left -= size;
	pool->next += size;
	return pool->next - size;
}

char *pms_pool_copy_part(struct pms_pool *pool, const char *text, size_t length)
{
	char *copy = pms_pool_take(pool, length + 1);

	return copy ? memcpy(copy, text, length) : NULL;
}

char *pms_pool_copy(struct pms_pool *pool, const char *text)
{
	return pms_pool_copy_part(pool, text, strlen(text));
}

void pms_pool_release(struct pms_pool *pool)
{
	struct pms_pool_block *block = pool->blocks;

	*pool = (struct pms_pool){0};
	while (block) {
		struct pms_pool_block *previous = block->previous;

		pms_sys_unmap(block, block->size);
		block = previous;
	}
}
