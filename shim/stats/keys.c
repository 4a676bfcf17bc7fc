#include "stats/keys.h"

/*
 * A len= that the program supplies is the size of the string. A number is how much to keep; a small
 * one is taken to be the size of an array too, unless the text is to be folded first.
 */
static enum pms_peek find_length(struct pms_key_text *text, const struct pms_expr *expr,
				 const struct pms_regs *regs)
{
	uint64_t length = 0;
	enum pms_peek result = pms_evaluate_at_entry(expr, regs, NULL, &length);

	if (pms_expr_last(expr)->is_signed && (int64_t)length < 0)
		length = 0;
	text->length = PMS_MIN(length, (uint64_t)PMS_KEY_NAME_MAX - 1);
	if (expr->count > 1 || expr->steps->op != PMS_OP_NUMBER ||
	    (length <= PMS_KEY_TEXT_USUAL && !text->folds))
		text->readable = PMS_MIN(length, (uint64_t)PMS_KEY_SOURCE_MAX);
	return result;
}

/* *value is the address of the text, and becomes its hash. */
static enum pms_peek read_text(struct pms_key_text *text, const struct pms_options *options,
			       const struct pms_regs *regs, uint64_t *value)
{
	enum pms_peek result = *value ? PMS_PEEK_DONE : PMS_PEEK_NULL;

	text->address = *value;
	text->readable = PMS_KEY_SOURCE_MAX;
	text->length = PMS_KEY_TEXT_USUAL;
	if (!result && options->length.source)
		result = find_length(text, &options->length, regs);
	return result ? result : pms_key_text_scan(text, value);
}

static enum pms_peek read_key(struct pms_keys *keys, const struct pms_options *options,
			      const struct pms_regs *regs)
{
	struct pms_part part = {.kind = options->key_kinds[keys->part_count]};
	enum pms_peek result =
		pms_evaluate_at_entry(&options->keys[keys->part_count], regs, NULL, &part.value);

	if (!result && part.kind == PMS_KEY_NAME) {
		keys->name.folds = options->fold;
		result = read_text(&keys->name, options, regs, &part.value);
		part.is_cut = keys->name.is_cut;
	}
	keys->key =
		keys->part_count ? pms_key_mix(pms_key_mix(keys->key, 0), part.value) : part.value;
	keys->parts[keys->part_count++] = part;
	return result;
}

void pms_keys_clear(struct pms_keys *keys)
{
	keys->key = keys->part_count = keys->frame_count = 0;
	keys->name = keys->label = (struct pms_key_text){0};
}

void pms_keys_read(struct pms_keys *keys, const struct pms_options *options,
		   const struct pms_regs *regs, struct pms_entry_values *kept)
{
	enum pms_peek result = PMS_PEEK_DONE;

	pms_keys_clear(keys);
	keys->items = keys->kind = 0;
	if (options->items.source)
		result = pms_evaluate_at_entry(&options->items, regs, kept, &keys->items);
	if (kept && !result)
		keys->items = (uintptr_t)kept;
	while (keys->part_count < options->key_count && !result)
		result = read_key(keys, options, regs);
	if (result) {
		keys->kind = result == PMS_PEEK_NULL ? PMS_ROW_NULL : PMS_ROW_WILD;
		pms_keys_clear(keys);
	}
}

void pms_keys_read_label(struct pms_keys *keys, const struct pms_options *options,
			 const struct pms_regs *regs)
{
	struct pms_part *part = keys->parts, *end = part + keys->part_count;
	uint64_t value;

	while (part < end && part->kind != PMS_KEY_SIGNED && part->kind != PMS_KEY_UNSIGNED)
		part++;
	if (part == end || !options->label.source ||
	    pms_evaluate_at_entry(&options->label, regs, NULL, &value) ||
	    read_text(&keys->label, options, regs, &value) || !keys->label.length) {
		keys->label = (struct pms_key_text){0};
		return;
	}
	part->kind = PMS_KEY_LABEL;
	part->is_cut = keys->label.is_cut;
}

void pms_keys_add_frames(struct pms_keys *keys, const struct pms_part *frames, unsigned count)
{
	keys->frames = frames;
	keys->frame_count = count;
	for (unsigned i = 0; i < count; i++)
		keys->key = pms_key_mix(pms_key_mix(keys->key, 0), frames[i].value);
}
