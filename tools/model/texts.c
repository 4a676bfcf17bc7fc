#include "model/texts.h"

#include "model/hash.h"
#include "tool.h"

#define FEWEST_SLOTS 256

struct text_slot {
	struct text *text;
	uint32_t hash;
} __attribute__((packed));

/* The slot of the string, or the empty one where it belongs. */
static struct text_slot *find_slot(const struct texts *texts, uint32_t hash, const char *bytes)
{
	for (size_t at = hash;; at++) {
		struct text_slot *slot = &texts->slots[at & (texts->slot_count - 1)];

		if (!slot->text || (slot->hash == hash && strcmp(slot->text->bytes, bytes) == 0))
			return slot;
	}
}

static void grow(struct texts *texts)
{
	struct texts old = *texts;

	texts->slot_count = PMS_MAX(2 * old.slot_count, FEWEST_SLOTS);
	texts->slots = checked(calloc(texts->slot_count, sizeof(*texts->slots)));
	for (size_t i = 0; i < old.slot_count; i++)
		if (old.slots[i].text)
			*find_slot(texts, old.slots[i].hash, old.slots[i].text->bytes) =
				old.slots[i];
	free(old.slots);
}

struct text *texts_get(struct texts *texts, const char *bytes)
{
	size_t length = strlen(bytes);
	struct text_slot *slot;
	uint32_t hash;

	if (texts->count >= texts->slot_count / 4 * 3)
		grow(texts);
	HASH_VALUE(bytes, length, hash);
	slot = find_slot(texts, hash, bytes);
	if (!slot->text) {
		*slot = (struct text_slot){
			checked(pms_pool_take(&texts->pool, sizeof(struct text) + length + 1)),
			hash};
		memcpy(slot->text->bytes, bytes, length + 1);
		texts->count++;
	}
	return slot->text;
}

void texts_free(struct texts *texts)
{
	pms_pool_release(&texts->pool);
	free(texts->slots);
	*texts = (struct texts){0};
}
