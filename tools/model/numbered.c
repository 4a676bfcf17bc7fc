#include "model/numbered.h"

#include "tool.h"

#define PAGE_ELEMENTS 16
#define FIRST_BLOCK_ELEMENTS 4
#define MOST_BLOCK_ELEMENTS 512

struct index_page {
	UT_hash_handle hh;
	uint64_t number;

	void *elements[PAGE_ELEMENTS];
};

struct list_block {
	struct list_block *previous;
	size_t used, capacity;
	char elements[];
};

static struct index_page *find_page(const struct list_index *index, uint64_t number)
{
	struct index_page *page;

	if (index->latest_page && index->latest_page->number == number)
		return index->latest_page;
	HASH_FIND(hh, index->pages, &number, sizeof(number), page);
	return page;
}

void *list_find(const struct list_index *index, uint64_t number)
{
	const struct index_page *page = find_page(index, number / PAGE_ELEMENTS);

	return page ? page->elements[number % PAGE_ELEMENTS] : NULL;
}

/* Blocks double in size, so that a short list stays small. */
static void *take_element(struct list_index *index, size_t size)
{
	struct list_block *block = index->block;

	if (!block || block->used == block->capacity) {
		size_t capacity = block ? PMS_MIN(2 * block->capacity, MOST_BLOCK_ELEMENTS)
					: FIRST_BLOCK_ELEMENTS;

		block = checked(calloc(1, sizeof(*block) + capacity * size));
		block->previous = index->block;
		block->capacity = capacity;
		index->block = block;
	}
	return block->elements + size * block->used++;
}

void *list_append(void *list_address, struct list_index *index, size_t size)
{
	struct link *element = take_element(index, size);

	memcpy(index->last ? &index->last->next : list_address, &element, sizeof(void *));
	return index->last = element;
}

void *list_get(void *list_address, struct list_index *index, uint64_t number, size_t size)
{
	struct index_page *page = find_page(index, number / PAGE_ELEMENTS);
	void **place;

	if (!page) {
		struct index_page model = {.number = number / PAGE_ELEMENTS};

		page = TABLE_GET(index->pages, model, number);
	}
	index->latest_page = page;
	place = &page->elements[number % PAGE_ELEMENTS];
	if (!*place)
		*place = list_append(list_address, index, size);
	return *place;
}

void list_free(struct list_index *index)
{
	FREE_TABLE(index->pages, (void)0);
	for (struct list_block *block = index->block, *previous; block; block = previous) {
		previous = block->previous;
		free(block);
	}
	*index = (struct list_index){0};
}
