/* Stands in for rt/pool.c, so that ASan knows where each piece ends. */
#include <stdlib.h>
#include <string.h>

#include "rt/pool.h"

struct pms_pool_block {
	struct pms_pool_block *previous;
	void *piece;
};

void *pms_pool_take(struct pms_pool *pool, size_t size)
{
	struct pms_pool_block *block = size < 64 * PMS_MIB ? malloc(sizeof(*block)) : NULL;

	if (!block)
		return NULL;
	*block = (struct pms_pool_block){pool->blocks, calloc(1, size)};
	pool->blocks = block;
	return block->piece;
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
	while (pool->blocks) {
		struct pms_pool_block *block = pool->blocks;

		pool->blocks = block->previous;
		free(block->piece);
		free(block);
	}
}
