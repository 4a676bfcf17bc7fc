#include "x86.h"

#include <pub_tool_libcbase.h>

static Bool is_prefix(UChar byte)
{
	return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

Bool x86_is_branch(const UChar *code)
{
	while (is_prefix(*code))
		code++;
	switch (*code) {
	case 0x70 ... 0x7f: /* jcc */
	case 0xe0 ... 0xe3: /* loop and jrcxz */
	case 0xe8:	    /* call */
	case 0xe9:	    /* jmp */
	case 0xeb:
	case 0xc2: /* ret */
	case 0xc3:
		return True;
	case 0x0f: /* jcc */
		return (code[1] & 0xf0) == 0x80;
	case 0xff: /* indirect call and jmp */
		return (code[1] >> 3 & 7) >= 2 && (code[1] >> 3 & 7) <= 5;
	default:
		return False;
	}
}

Bool x86_is_landing_pad(const UChar *code, UInt length)
{
	return length == X86_LANDING_PAD_LENGTH &&
	       VG_(memcmp)(code, "\xf3\x0f\x1e\xfa", length) == 0;
}

Addr x86_jump_target(const UChar *code)
{
	Int offset;

	if (*code != 0xe9)
		return 0;
	VG_(memcpy)(&offset, code + 1, sizeof(offset));
	return (Addr)code + X86_JUMP_LENGTH + offset;
}
