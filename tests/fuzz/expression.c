/*
 * The input is an expression, and after a NUL the memory that its arguments point to. All other
 * memory is wild. That memory is also read as a name, with and without folding.
 */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "stats/evaluate.h"
#include "stats/key_text.h"

static _Alignas(PMS_PEEK_PAGE) uint8_t memory[PMS_PEEK_PAGE];

uintptr_t pms_peek_pages[PMS_PEEK_PAGES];

enum pms_peek pms_peek_ask(uintptr_t address)
{
	return pms_within(address, (uintptr_t)memory, sizeof(memory)) ? PMS_PEEK_DONE
								      : PMS_PEEK_WILD;
}

struct pms_peeked pms_arch_peek(uintptr_t address)
{
	struct pms_peeked peeked = {.done = true};

	if (address - (uintptr_t)memory > sizeof(memory) - sizeof(peeked.value))
		abort();
	memcpy(&peeked.value, (const void *)address, sizeof(peeked.value));
	return peeked;
}

static void evaluate(const struct pms_expr *expr, uintptr_t pointer)
{
	struct pms_entry_values kept;
	struct pms_regs regs;
	uint64_t first, second;

	for (size_t at = 0; at < sizeof(regs); at += sizeof(pointer))
		memcpy((char *)&regs + at, &pointer, sizeof(pointer));
	if (pms_evaluate_at_entry(expr, &regs, &kept, &first) ||
	    pms_evaluate_at_return(&kept, &regs, &second))
		return;
	/* What is known at the entry must come out the same with and without keeping values. */
	if (expr->source == PMS_SOURCE_ARGUMENT &&
	    (first != second || pms_evaluate_at_entry(expr, &regs, NULL, &second) ||
	     first != second))
		abort();
}

static void read_name(uintptr_t address, uint32_t readable, bool folds)
{
	struct pms_key_text text = {address, readable, UINT8_MAX, folds, false};
	uint64_t hash;
	char *copy;

	if (pms_key_text_scan(&text, &hash) || !(copy = calloc(text.length + 1, 1)))
		return;
	pms_key_text_copy(text, copy);
	if (strlen(copy) != text.length || text.length > readable ||
	    (!folds && memcmp(copy, (const void *)address, text.length) != 0))
		abort();
	free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pms_pool pool = {0};
	char *text = pms_pool_copy_part(&pool, (const char *)data, size);
	size_t length = PMS_MIN(size - strlen(text), sizeof(memory));
	uint8_t *start = memory + sizeof(memory) - length;
	struct pms_expr expr, copy;

	memcpy(start, text + strlen(text) + (length > 0), length);
	if (!pms_expr_parse(&expr, text, size % 2, &pool)) {
		copy = expr;
		if (!pms_expr_keep(&copy, &pool) || !pms_expr_equal(&copy, &expr))
			abort();
		evaluate(&copy, (uintptr_t)start);
	}
	for (int folds = 0; folds < 2; folds++) {
		read_name((uintptr_t)start, PMS_KEY_SOURCE_MAX, folds);
		read_name((uintptr_t)start, length / 2, folds);
	}
	pms_pool_release(&pool);
	return 0;
}
