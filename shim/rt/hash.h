/*
 * uthash, allocating from a pool. Code that adds to a table must have a `struct pms_pool
 * *hash_pool` in scope. When memory runs out, the element is not added and its `hh.tbl` is NULL.
 */
#pragma once

#include "rt/pool.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) pms_pool_take(hash_pool, size)
#define uthash_free(pointer, size) ((void)(pointer))

#include <uthash.h>
