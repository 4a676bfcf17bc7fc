/*
 * uthash on a pool. Wherever a table is added to, `hash_pool` names the pool. When memory runs
 * out, the element is left out and its `hh.tbl` is NULL.
 */
#pragma once

#include "rt/pool.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) pms_pool_take(hash_pool, size)
#define uthash_free(pointer, size) ((void)(pointer))

#include <uthash.h>
