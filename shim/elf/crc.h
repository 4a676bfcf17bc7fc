/* The checksums of .gnu_debuglink and of xz. Using zlib's would load zlib into the program. */
#pragma once

#include "rt/base.h"

/* `crc` is the checksum of the data before this, or 0. */
uint32_t pms_crc32(const uint8_t *data, size_t size, uint32_t crc);
uint64_t pms_crc64(const uint8_t *data, size_t size, uint64_t crc);
