/*
 * Reads the string of name= or label= from the program's memory. A probe has little stack, so the
 * string is only hashed at each call, and is read again into a new row. Context: hot path.
 */
#pragma once

#include "unwind/peek.h"

#define PMS_KEY_TEXT_USUAL 63 /* bytes that are kept without len= */
#define PMS_KEY_SOURCE_MAX 65536

struct pms_key_text {
	uintptr_t address; /* 0 if there is no such text */
	uint32_t readable; /* how many bytes the string has at most */
	uint8_t length;	   /* how many of them may be kept; after a scan, how many are */
	bool folds, is_cut;
};

/* Sets `length` and `is_cut`. */
enum pms_peek pms_key_text_scan(struct pms_key_text *text, uint64_t *hash);
/* After a scan: writes at most `length` bytes, and no NUL. */
void pms_key_text_copy(struct pms_key_text text, char *out);

/* Mixes a value into a hash. From one hash, no two values give the same result. */
PMS_INLINE uint64_t pms_key_mix(uint64_t key, uint64_t value)
{
	key = (key ^ value) * 0x9e3779b97f4a7c15ULL;
	key = (key ^ key >> 32) * 0xd6e8feb86659fd93ULL;
	return key ^ key >> 32;
}
