#include "elf/crc.h"

static uint64_t checksum(const uint8_t *data, size_t size, uint64_t state, uint64_t polynomial)
{
	uint64_t table[256];

	for (unsigned byte = 0; byte < PMS_COUNT(table); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? polynomial : 0);
	}
	while (size--)
		state = state >> 8 ^ table[(state ^ *data++) & 0xff];
	return state;
}

uint32_t pms_crc32(const uint8_t *data, size_t size, uint32_t crc)
{
	return ~(uint32_t)checksum(data, size, ~crc, 0xedb88320);
}

uint64_t pms_crc64(const uint8_t *data, size_t size, uint64_t crc)
{
	return ~checksum(data, size, ~crc, 0xc96c5795d7870f42);
}
