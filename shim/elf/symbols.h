/* The functions of a module, from all the symbol tables that it has. */
#pragma once

#include "elf/dynamic.h"
#include "rt/pool.h"

struct pms_symbol {
	uint64_t address;
	const char *name;
	uint32_t size;
	uint8_t type; /* STT_FUNC, STT_GNU_IFUNC, or STT_NOTYPE for a label in the code */
	bool global;
};

/* A module and the files that name its functions. */
struct pms_object {
	struct pms_image image;
	struct pms_dynamic dynamic;
	struct pms_image file, debug; /* either may be unopened */
	bool replaced;		      /* the file has been replaced since it was loaded */

	/* A function is listed once for each name and each table. */
	struct pms_symbol *symbols;
	size_t symbol_count;
	bool stripped, sorted;
	struct pms_pool pool;
};

/* Maps the files of a module whose `image` and `dynamic` are filled in. */
void pms_object_open(struct pms_object *object, const char *path);
/* Fills in `symbols`, unsorted. False when memory runs out. */
bool pms_object_list(struct pms_object *object);
bool pms_object_sort(struct pms_object *object);
/* Unmaps the files and frees the symbols. `image` and `dynamic` stay valid. */
void pms_object_close(struct pms_object *object);

/* The functions below need `symbols` to be sorted. */

/* The index of the first symbol at or after `address`. */
size_t pms_object_first_from(const struct pms_object *object, uint64_t address);
/* The best name for exactly this address, or NULL. */
const struct pms_symbol *pms_object_symbol_at(const struct pms_object *object, uint64_t address);
/*
 * Finds the nearest function symbols: *before is at or before `address` (or 0), and *after is after
 * it (or UINT64_MAX).
 */
void pms_object_neighbours(const struct pms_object *object, uint64_t address, uint64_t *before,
			   uint64_t *after);

/* Of two names for one function, whether `a` is the one that a person would expect. */
bool pms_symbol_is_plainer(const struct pms_symbol *a, const struct pms_symbol *b);
