/*
 * Reading ELF modules, for the library and the tool alike.
 *
 *   image.h     a module's segments, where it is loaded or in a mapped file
 *   file.h      sections and separate debug files, which only the disk has
 *   minidebug.h the packed symbols of a stripped file
 *   crc.h       the checksums of those two
 *   dynamic.h   exports, imports and relocations
 *   cfi.h       unwind tables
 *   symbols.h   the functions, from every symbol table
 *   variables.h the variables, by name
 *   names.h     demangling, and the parts of a name
 *   spelling.h  the shorter ways to write a name
 *   address.h   a name for an address
 *
 * Addresses are as in the file, unless stated. Input is not trusted: every access is checked
 * against the segments, and what is damaged reads as missing. Results point into the image.
 *
 * Context: any for image.h and cfi.h, which only read memory; setup for the rest.
 */
#pragma once

#include <elf.h>

#include "rt/base.h"

struct pms_image {
	const Elf64_Phdr *segments;
	size_t segment_count;
	uintptr_t base;	     /* added to an address to get where it is loaded */
	const uint8_t *file; /* or NULL when the image is read where it is loaded */
	size_t file_size;
};

struct pms_bytes {
	const uint8_t *data;
	size_t size;
};

/* The header, if the data is a 64-bit little-endian ELF file. */
const Elf64_Ehdr *pms_elf_header(const uint8_t *data, size_t size);
bool pms_image_of_file(struct pms_image *image, const uint8_t *data, size_t size);

const Elf64_Phdr *pms_image_segment(const struct pms_image *image, uint32_t type);
/* The loadable segment that holds `address`, or NULL. */
const Elf64_Phdr *pms_image_segment_at(const struct pms_image *image, uint64_t address);
/* The bytes from `address` to the end of its segment. Empty if no segment holds it. */
struct pms_bytes pms_image_bytes(const struct pms_image *image, uint64_t address);
/* The same, in executable segments only. */
struct pms_bytes pms_image_code(const struct pms_image *image, uint64_t address);
/* A pointer to an array at `address`, or NULL unless `count` aligned objects fit there. */
const void *pms_image_array(const struct pms_image *image, uint64_t address, size_t count,
			    size_t size, size_t alignment);
#define PMS_IMAGE_ARRAY(image, address, type, count)                                               \
	((const type *)pms_image_array(image, address, count, sizeof(type), _Alignof(type)))

/* The lowest and the highest address of the loadable segments. */
void pms_image_extent(const struct pms_image *image, uint64_t *low, uint64_t *high);
/* The contents of an ELF note. Empty if there is none. */
struct pms_bytes pms_image_note(const struct pms_image *image, const char *owner, uint32_t type);
struct pms_bytes pms_image_build_id(const struct pms_image *image);
