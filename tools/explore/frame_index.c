#include "explore/frame_index.h"

#include <stdlib.h>
#include <string.h>

#include "elf/file.h"
#include "tool.h"

/* The start of an entry, in the encoding that compilers use for code within 2 GiB. */
struct description {
	uint32_t length, to_common_part; /* the second is 0 in a common part */
	int32_t to_function;
	uint32_t function_size;
};

static int lowest_first(const void *a, const void *b)
{
	return ASCENDING(((const struct frame_entry *)a)->function,
			 ((const struct frame_entry *)b)->function);
}

static uint64_t address_of(const struct pms_image *file, const uint8_t *data)
{
	uint64_t offset = data - file->file;

	for (const Elf64_Phdr *at = file->segments; at < file->segments + file->segment_count; at++)
		if (at->p_type == PT_LOAD && pms_within(offset, at->p_offset, at->p_filesz))
			return offset - at->p_offset + at->p_vaddr;
	return 0;
}

struct frame_index frame_index_make(const struct pms_image *file)
{
	struct pms_bytes section = pms_elf_section(file, ".eh_frame");
	struct frame_index index = {0};
	struct description entry;

	if (pms_image_segment(file, PT_GNU_EH_FRAME) || !section.size)
		return index;
	index.base = address_of(file, section.data);
	index.entries = checked(calloc(section.size / sizeof(entry) + 1, sizeof(*index.entries)));
	for (size_t at = 0; at + sizeof(entry) <= section.size;
	     at += sizeof(entry.length) + entry.length) {
		memcpy(&entry, section.data + at, sizeof(entry));
		if (entry.length >= sizeof(entry) - sizeof(entry.length) && entry.to_common_part)
			index.entries[index.count++] = (struct frame_entry){
				(int32_t)(at + offsetof(struct description, to_function) +
					  entry.to_function),
				(int32_t)at};
	}
	qsort(index.entries, index.count, sizeof(*index.entries), lowest_first);
	return index;
}

bool frame_index_covers(const struct frame_index *index, const struct pms_image *file,
			uint64_t address)
{
	int64_t relative = (int64_t)(address - index->base);
	size_t low = 0, high = index->count;
	const struct description *entry;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (index->entries[middle].function <= relative)
			low = middle + 1;
		else
			high = middle;
	}
	entry = low ? PMS_IMAGE_ARRAY(file, index->base + index->entries[low - 1].rules,
				      struct description, 1)
		    : NULL;
	return entry && relative - index->entries[low - 1].function < entry->function_size;
}
