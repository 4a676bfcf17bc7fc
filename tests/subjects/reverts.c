/*
 * Has its hooks reverted and applied again while it runs, by tests/unit/revert_driver.c. Each phase
 * makes ten times the calls of the last, so each digit of a count shows whether one phase was seen.
 * libc resolves memchr at run time on both architectures, so that one is hooked through the GOT.
 */
#include <string.h>

#include "../unit/check.h"
#include "../unit/revert.h"
#include "case.h"

/* Through pointers, so that calling the driver binds no lazy GOT entry. */
static int (*volatile set_hooked)(const char *, bool) = driver_set_hooked;
static bool (*volatile code_is_pristine)(void) = driver_code_is_pristine;
static bool (*volatile got_is_pristine)(void) = driver_got_is_pristine;

static const char *volatile text = "seven!!";
static volatile int factor = 3;
const void *volatile taken;

OPAQUE int first(int value)
{
	return value * factor + 1;
}

OPAQUE int second(int value)
{
	return value * factor + 2;
}

/* Returns through its thunk and its probe after its own patch has gone. */
OPAQUE int revert_from_inside(void)
{
	return set_hooked(NULL, false) + factor;
}

static void call_each(int times)
{
	for (int i = 0; i < times; i++)
		CHECK(first(i) == 3 * i + 1 && second(i) == 3 * i + 2 &&
			      memchr(text, 0, 99) == text + 7,
		      "call %d of %d", i, times);
}

int main(void)
{
#ifdef TAKE_ADDRESS
	/* The GOT entry must now keep its value, so the calls themselves are patched. */
	taken = (const void *)memchr;
	CHECK(got_is_pristine(), "the entry was patched");
#else
	CHECK(!got_is_pristine(), "no entry was patched");
#endif
	CHECK(!code_is_pristine(), "no code was patched");
	call_each(1);

	CHECK(revert_from_inside() == 3, "reverting all");
	CHECK(code_is_pristine() && got_is_pristine(), "after reverting all");
	call_each(10);

	CHECK(set_hooked(NULL, true) == 0, "applying all");
	call_each(100);

	CHECK(set_hooked("first", false) == 0, "reverting an inline hook");
	call_each(1000);

	CHECK(set_hooked("first", true) == 0 && set_hooked("memchr", false) == 0,
	      "reverting a GOT hook");
	call_each(10000);

	CHECK(set_hooked(NULL, false) == 0 && code_is_pristine(), "reverting the rest");
	call_each(100000);
	return failed_checks != 0;
}
