#include "rt/pool.h"

#include <string.h>

#include "rt/sys.h"

#define FIRST_BLOCK_SIZE (16 * PMS_KIB)
#define BLOCK_SIZE_MAX PMS_MIB

struct pms_pool_block {
	struct pms_pool_block *previous;
	size_t size;
};

static struct pms_pool_block *add_block(struct pms_pool *pool, size_t size)
{
	struct pms_pool_block *block = pms_sys_map(size);

	if (block) {
		*block = (struct pms_pool_block){pool->blocks, size};
		pool->blocks = block;
	}
	return block;
}

/*
 * Blocks double in size. A large piece gets a block of its own, which does not make the next one
 * larger. So does any piece when address space is short.
 */
static void *take_from_new_block(struct pms_pool *pool, size_t size)
{
	size_t usual = pms_round_up(pool->block_size ? PMS_MIN(2 * pool->block_size, BLOCK_SIZE_MAX)
						     : FIRST_BLOCK_SIZE,
				    pms_page_size);
	struct pms_pool_block *block = size <= usual / 4 * 3 ? add_block(pool, usual) : NULL;

	if (block) {
		pool->block_size = usual;
		pool->next = (char *)(block + 1) + size;
		pool->left = usual - sizeof(*block) - size;
	} else {
		block = add_block(pool, pms_round_up(sizeof(*block) + size, pms_page_size));
	}
	return block ? block + 1 : NULL;
}

void *pms_pool_take(struct pms_pool *pool, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = pms_round_up(size ? size : 1, 16);
	if (size > pool->left)
		return take_from_new_block(pool, size);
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
