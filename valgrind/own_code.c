#include "own_code.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_vki.h>

#include "x86.h"

struct stubs {
	struct stubs *next;
	Addr start;
	SizeT size;
	struct weight weights[]; /* for each byte */
};

static Addr library_start;
static SizeT library_size;
static struct stubs *all_stubs;

void own_code_add_library(Addr start, SizeT size)
{
	library_start = start;
	library_size = size;
}

Bool own_code_is_library(Addr address)
{
	return address - library_start < library_size;
}

void own_code_forget(Addr start, SizeT size)
{
	for (struct stubs **link = &all_stubs, *stubs; (stubs = *link);) {
		if (stubs->start - start < size) {
			*link = stubs->next;
			VG_(free)(stubs);
		} else {
			link = &stubs->next;
		}
	}
}

void own_code_add_stubs(Addr start, SizeT size)
{
	struct stubs *stubs =
		VG_(calloc)("pmshim.stubs", 1, sizeof(*stubs) + size * sizeof(*stubs->weights));

	own_code_forget(start, size);
	*stubs = (struct stubs){all_stubs, start, size};
	all_stubs = stubs;
}

static struct weight *weight_in_stub(Addr address)
{
	for (struct stubs *stubs = all_stubs; stubs; stubs = stubs->next)
		if (address - stubs->start < stubs->size)
			return &stubs->weights[address - stubs->start];
	return NULL;
}

/* A nop is not copied, and so adds to the instruction that follows it. */
void own_code_add_moved(Addr copy, const UChar *original)
{
	struct weight *weight = weight_in_stub(copy);

	if (weight) {
		weight->instructions++;
		weight->branches += x86_is_branch(original);
	}
}

/* A patch is a jump to a stub, with the landing pad before it if there is one. */
static Bool is_patch(Addr address, UInt length)
{
	Addr target;

	if (x86_is_landing_pad((const UChar *)address, length) &&
	    VG_(am_is_valid_for_client)(address + length, X86_JUMP_LENGTH, VKI_PROT_EXEC))
		address += length;
	target = x86_jump_target((const UChar *)address);
	return target && weight_in_stub(target);
}

struct weight own_code_weigh(Addr address, UInt length)
{
	const struct weight *in_stub = weight_in_stub(address);

	if (in_stub)
		return *in_stub;
	if (!length || own_code_is_library(address) || is_patch(address, length))
		return (struct weight){0, 0};
	return (struct weight){1, x86_is_branch((const UChar *)address)};
}
