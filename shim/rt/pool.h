/* A bump allocator over mmap. Nothing is freed until the whole pool is released. */
#pragma once

#include "rt/base.h"

/* Starts as all zeros. One thread uses a pool at a time. */
struct pms_pool {
	struct pms_pool_block *blocks;
	char *next;
	size_t left;
	size_t block_size; /* of the latest block that is shared by several pieces */
};

/* Zeroed and aligned to 16 bytes, or NULL. */
void *pms_pool_take(struct pms_pool *pool, size_t size);
/* A NUL-terminated copy of `length` bytes, or NULL. */
char *pms_pool_copy_part(struct pms_pool *pool, const char *text, size_t length);
char *pms_pool_copy(struct pms_pool *pool, const char *text);
void pms_pool_release(struct pms_pool *pool);

#define PMS_POOL_NEW(pool, type, count) ((type *)pms_pool_take(pool, sizeof(type) * (count)))
