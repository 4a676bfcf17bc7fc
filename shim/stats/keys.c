#include "stats/keys.h"

#include <string.h>

/* Mixes a value into a hash. From one hash, no two values give the same result. */
static uint64_t mix(uint64_t key, uint64_t value)
{
	key = (key ^ value) * 0x9e3779b97f4a7c15ULL;
	key = (key ^ key >> 32) * 0xd6e8feb86659fd93ULL;
	return key ^ key >> 32;
}

/* Reads whole words that lie in one page, so never beyond the page on which the name ends. */
static enum pms_peek read_name(struct pms_keys *keys, uintptr_t address, uint64_t *hash)
{
	size_t length = 0;
	bool ended = false;

	while (!ended && length < PMS_KEY_NAME_MAX - 1) {
		unsigned size = 8 - (address + length) % 8;
		uint64_t word;
		enum pms_peek result = pms_peek(address + length, size, &word, true);

		if (result)
			return result;
		for (; size-- && !(ended = !(word & 0xff)); word >>= 8)
			keys->name[length++] = (char)word;
	}
	length = PMS_MIN(length, PMS_KEY_NAME_MAX - 1);
	memset(keys->name + length, 0, sizeof(uint64_t));
	*hash = 0;
	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word;

		__builtin_memcpy(&word, keys->name + at, sizeof(word));
		*hash = mix(*hash, word);
	}
	keys->has_name = true;
	return PMS_PEEK_DONE;
}

static enum pms_peek read_key(struct pms_keys *keys, const struct pms_key *key,
			      const struct pms_regs *regs)
{
	uint64_t value = pms_regs_argument(regs, key->expr.argument);
	enum pms_peek result = pms_peek_loads(&key->expr, &value, true);

	value = pms_expr_value(key->expr, value);
	if (!result && key->kind == PMS_KEY_NAME)
		result = value ? read_name(keys, value + key->expr.addend, &value) : PMS_PEEK_NULL;
	keys->key = keys->part_count ? mix(mix(keys->key, 0), value) : value;
	keys->parts[keys->part_count++] = (struct pms_part){.value = value, .kind = key->kind};
	return result;
}

void pms_keys_read(struct pms_keys *keys, const struct pms_options *options,
		   const struct pms_regs *regs)
{
	enum pms_peek result;

	memset(keys, 0, offsetof(struct pms_keys, parts));
	keys->items = pms_regs_argument(regs, options->items.argument);
	result = pms_peek_loads(&options->items, &keys->items, true);
	if (result)
		keys->items = 0;
	for (unsigned i = 0; i < options->key_count && !result; i++)
		result = read_key(keys, &options->keys[i], regs);
	if (result) {
		keys->kind = result == PMS_PEEK_NULL ? PMS_ROW_NULL : PMS_ROW_WILD;
		keys->key = keys->part_count = keys->has_name = 0;
	}
}

void pms_keys_add_frames(struct pms_keys *keys, const struct pms_part *frames, unsigned count)
{
	keys->frames = frames;
	keys->frame_count = count;
	for (unsigned i = 0; i < count; i++)
		keys->key = mix(mix(keys->key, 0), frames[i].value);
}
