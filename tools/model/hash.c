#include "model/hash.h"

#include "tool.h"

struct entry {
	UT_hash_handle hh;
	char key[];
};

void *table_find(const void *table, const void *model, size_t key_size)
{
	const struct entry *head = table;
	struct entry *found;

	HASH_FIND(hh, head, ((const struct entry *)model)->key, key_size, found);
	return found;
}

void *table_get(void *table_address, const void *model, size_t size, size_t key_size)
{
	struct entry *head, *found;

	memcpy(&head, table_address, sizeof(void *));
	found = table_find(head, model, key_size);
	if (!found) {
		found = memcpy(checked(malloc(size)), model, size);
		HASH_ADD_KEYPTR(hh, head, found->key, key_size, found);
		memcpy(table_address, &head, sizeof(void *));
	}
	return found;
}
