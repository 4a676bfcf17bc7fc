/* The symbols that Fedora and its kin leave in a stripped file, as an xz-packed ELF file. */
#pragma once

#include "elf/image.h"

/* The end of any advice on a stripped file. */
#ifdef PMS_WITHOUT_LIBLZMA
#define PMS_MINIDEBUG_ADVICE "; .gnu_debugdata is not read, because " PMS_WITHOUT_LIBLZMA
#else
#define PMS_MINIDEBUG_ADVICE ""
#endif

/* Unpacks the file's .gnu_debugdata section, if it has a sound one. pms_elf_close() frees it. */
bool pms_minidebug_open(struct pms_image *debug, const struct pms_image *file);
