#include "model/numbered.h"

#include "tool.h"

#define PAGE_ELEMENTS 16

struct index_page {
	UT_hash_handle hh;
	uint64_t number;

	void *elements[PAGE_ELEMENTS];
};

static struct index_page *find_page(const struct list_index *index, uint64_t number)
{
	struct index_page *page;

	HASH_FIND(hh, index->pages, &number, sizeof(number), page);
	return page;
}

void *list_find(const struct list_index *index, uint64_t number)
{
	const struct index_page *page = find_page(index, number / PAGE_ELEMENTS);

	return page ? page->elements[number % PAGE_ELEMENTS] : NULL;
}

void *list_append(void *list_address, struct list_index *index, size_t size)
{
	struct link *element = checked(calloc(1, size));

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
	place = &page->elements[number % PAGE_ELEMENTS];
	if (!*place)
		*place = list_append(list_address, index, size);
	return *place;
}

void list_free_index(struct list_index *index)
{
	FREE_TABLE(index->pages, (void)0);
	index->last = NULL;
}
