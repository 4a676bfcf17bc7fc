#include "elf/image.h"

#include <string.h>

const Elf64_Ehdr *pms_elf_header(const uint8_t *data, size_t size)
{
	if (!data || size < sizeof(Elf64_Ehdr) || memcmp(data, ELFMAG, SELFMAG) != 0 ||
	    data[EI_CLASS] != ELFCLASS64 || data[EI_DATA] != ELFDATA2LSB)
		return NULL;
	return (const Elf64_Ehdr *)data;
}

bool pms_image_of_file(struct pms_image *image, const uint8_t *data, size_t size)
{
	const Elf64_Ehdr *header = pms_elf_header(data, size);

	*image = (struct pms_image){.file = data, .file_size = size};
	if (!header || header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phoff > size ||
	    header->e_phoff % 8 || header->e_phnum > (size - header->e_phoff) / sizeof(Elf64_Phdr))
		return false;
	image->segments = (const Elf64_Phdr *)(data + header->e_phoff);
	image->segment_count = header->e_phnum;
	return true;
}

const Elf64_Phdr *pms_image_segment(const struct pms_image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	return NULL;
}

const Elf64_Phdr *pms_image_segment_at(const struct pms_image *image, uint64_t address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    pms_within(address, segment->p_vaddr, segment->p_memsz))
			return segment;
	}
	return NULL;
}

static struct pms_bytes bytes_with(const struct pms_image *image, uint64_t address, uint32_t flags)
{
	const Elf64_Phdr *segment = pms_image_segment_at(image, address);
	uint64_t into, size;

	if (!segment || (segment->p_flags & flags) != flags)
		return (struct pms_bytes){0};
	into = address - segment->p_vaddr;
	size = segment->p_filesz;
	if (image->file)
		size = PMS_MIN(size,
			       image->file_size - PMS_MIN(segment->p_offset, image->file_size));
	if (into >= size)
		return (struct pms_bytes){0};
	return (struct pms_bytes){image->file ? image->file + segment->p_offset + into
					      : (const uint8_t *)(image->base + address),
				  size - into};
}

struct pms_bytes pms_image_bytes(const struct pms_image *image, uint64_t address)
{
	return bytes_with(image, address, PF_R);
}

struct pms_bytes pms_image_code(const struct pms_image *image, uint64_t address)
{
	return bytes_with(image, address, PF_R | PF_X);
}

const void *pms_image_array(const struct pms_image *image, uint64_t address, size_t count,
			    size_t size, size_t alignment)
{
	struct pms_bytes bytes = pms_image_bytes(image, address);

	return count <= bytes.size / size && (uintptr_t)bytes.data % alignment == 0 ? bytes.data
										    : NULL;
}

void pms_image_extent(const struct pms_image *image, uint64_t *low, uint64_t *high)
{
	*low = UINT64_MAX;
	*high = 0;
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD) {
			*low = PMS_MIN(*low, segment->p_vaddr);
			*high = PMS_MAX(*high, segment->p_vaddr + segment->p_memsz);
		}
	}
}

static struct pms_bytes find_note(struct pms_bytes notes, uint64_t alignment, const char *owner,
				  uint32_t type)
{
	size_t length = strlen(owner) + 1;

	for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size;) {
		Elf64_Nhdr note;
		uint64_t contents;

		memcpy(&note, notes.data + at, sizeof(note));
		contents = pms_round_up(at + sizeof(note) + note.n_namesz, alignment);
		if (contents + note.n_descsz > notes.size)
			break;
		if (note.n_type == type && note.n_namesz >= length &&
		    memcmp(notes.data + at + sizeof(note), owner, length) == 0)
			return (struct pms_bytes){notes.data + contents, note.n_descsz};
		at = pms_round_up(contents + note.n_descsz, alignment);
	}
	return (struct pms_bytes){0};
}

struct pms_bytes pms_image_note(const struct pms_image *image, const char *owner, uint32_t type)
{
	struct pms_bytes found = {0};

	for (size_t i = 0; i < image->segment_count && !found.data; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		struct pms_bytes notes;

		if (segment->p_type != PT_NOTE)
			continue;
		notes = pms_image_bytes(image, segment->p_vaddr);
		notes.size = PMS_MIN(notes.size, segment->p_filesz);
		found = find_note(notes, segment->p_align == 8 ? 8 : 4, owner, type);
	}
	return found;
}

struct pms_bytes pms_image_build_id(const struct pms_image *image)
{
	return pms_image_note(image, "GNU", NT_GNU_BUILD_ID);
}
