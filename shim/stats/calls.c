#include "stats/calls.h"

#include <string.h>

#include "arch/layout.h"
#include "rt/assert.h"

_Static_assert(offsetof(union pms_call_traits, nesting) == 0 &&
		       __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "a row's nesting is copied into the low bits of a call's traits");

void pms_calls_init(struct pms_calls *calls, void *memory)
{
	static struct pms_row no_row;

	*calls = (struct pms_calls){memory, memory, memory, sizeof(struct pms_call)};
	calls->bottom->row = &no_row;
}

static void set_limit(struct pms_calls *calls, size_t size)
{
	size_t depth = PMS_MIN(size / calls->call_size - 2, PMS_DEPTH_MAX);

	calls->limit = (struct pms_call *)((char *)calls->bottom + depth * calls->call_size);
}

void pms_calls_set_columns(struct pms_calls *calls, size_t size, unsigned columns)
{
	size_t call_size = sizeof(struct pms_call) + columns * sizeof(struct pms_call_column);

	/* A reader in assembly finds a call's parent at a fixed distance. */
	if (columns > 1)
		call_size = PMS_MAX(call_size, PMS_CALL_SIZE_CACHED);
	pms_assert(call_size == calls->call_size || !pms_calls_any_open(calls));
	calls->call_size = call_size;
	set_limit(calls, size);
}

void pms_calls_move(struct pms_calls *calls, void *memory, size_t size)
{
	size_t below_top = (uintptr_t)calls->top - (uintptr_t)calls->bottom;

	calls->bottom = memcpy(memory, calls->bottom, below_top + calls->call_size);
	calls->top = (struct pms_call *)((char *)memory + below_top);
	set_limit(calls, size);
}

void pms_calls_drop_top(struct pms_calls *calls)
{
	struct pms_call *call = calls->top, *below = pms_call_below(calls, call);
	size_t columns = (calls->call_size - sizeof(*call)) / sizeof(*call->columns);

	pms_assert(pms_calls_any_open(calls));
	call->row->nesting.open--;
	calls->top = below;
	below->children += call->children;
	below->descendants += call->descendants;
	for (size_t i = 0; i < columns; i++)
		below->columns[i].in_children += call->columns[i].in_children;
}

uint64_t pms_calls_descendants(const struct pms_calls *calls, const struct pms_call *from)
{
	uint64_t sum = from->descendants;

	for (const struct pms_call *call = calls->top; call != from;
	     call = pms_call_below(calls, call))
		sum += call->descendants;
	return sum;
}
