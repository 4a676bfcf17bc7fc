/* Reads the program's memory through pointers that may be wild. Context: hot path. */
#pragma once

#include "arch/arch.h"
#include "config/options.h"

#define PMS_PEEK_PAGE 4096
#define PMS_PEEK_PAGES 65536

enum pms_peek { PMS_PEEK_DONE, PMS_PEEK_UNKNOWN, PMS_PEEK_NULL, PMS_PEEK_WILD };

/*
 * A cache of pages that are known to be readable, each stored as the address of its last byte. All
 * threads share it.
 */
extern PMS_HIDDEN uintptr_t pms_peek_pages[PMS_PEEK_PAGES];

/* Asks the kernel whether the address is readable, and caches the page if it is. */
enum pms_peek pms_peek_ask(uintptr_t address);
/* Tells the signal handlers that a SIGSEGV or SIGBUS may come from pms_peek() from now on. */
void pms_peek_expect_faults(void);
bool pms_peek_may_fault(void);

PMS_INLINE uintptr_t *pms_peek_entry(uintptr_t address)
{
	return &pms_peek_pages[address / PMS_PEEK_PAGE % PMS_PEEK_PAGES];
}

PMS_INLINE enum pms_peek pms_peek_check(uintptr_t address, bool may_ask)
{
	if (pms_likely(pms_load(pms_peek_entry(address)) == (address | (PMS_PEEK_PAGE - 1))))
		return PMS_PEEK_DONE;
	return may_ask ? pms_peek_ask(address) : PMS_PEEK_UNKNOWN;
}

/*
 * Reads `size` bytes into *value, whose higher bytes are undefined. Without `may_ask` it makes no
 * system call, and returns PMS_PEEK_UNKNOWN for a page that is not in the cache.
 */
PMS_INLINE enum pms_peek pms_peek(uintptr_t address, unsigned size, uint64_t *value, bool may_ask)
{
	enum pms_peek result = pms_peek_check(address, may_ask);
	unsigned back = 0;
	struct pms_peeked peeked;

	if (pms_unlikely(!result && address % PMS_PEEK_PAGE > PMS_PEEK_PAGE - sizeof(*value))) {
		result = pms_peek_check(address + size - 1, may_ask);
		back = sizeof(*value) - size;
	}
	if (pms_unlikely(result))
		return result;
	peeked = pms_arch_peek(address - back);
	*value = peeked.value >> 8 * back;
	if (pms_likely(peeked.done))
		return PMS_PEEK_DONE;
	pms_publish(pms_peek_entry(address), 0);
	return PMS_PEEK_WILD;
}
