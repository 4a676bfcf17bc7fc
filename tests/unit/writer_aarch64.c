/* The instruction writers, against the assembler's encoding of the same instructions. */
#include "arch/aarch64/writer.h"
#include "check.h"

#define AT 0x40000000UL
#define REACH (128 * PMS_MIB)

/* Assembles one instruction as data. In `text`, a dot is the instruction's own address. */
#define ASSEMBLED(text)                                                                            \
	({                                                                                         \
		uint32_t word;                                                                     \
		__asm__("ldr %w0, 1f; b 2f; 1: " text "; 2:" : "=r"(word));                        \
		word;                                                                              \
	})

#define EXPECT(written, text) expect(written, ASSEMBLED(text), text)

static void expect(uint32_t written, uint32_t assembled, const char *text)
{
	CHECK(written == assembled, "%s: %08x, not %08x", text, written, assembled);
}

static void test_branches(void)
{
	EXPECT(a64_b(AT, AT + 8), "b .+8");
	EXPECT(a64_b(AT, AT + REACH - 4), "b .+0x7fffffc");
	EXPECT(a64_b(AT, AT - REACH), "b .-0x8000000");
	CHECK(a64_b_reaches(AT, AT + REACH - 4) && !a64_b_reaches(AT, AT + REACH), "ahead");
	CHECK(a64_b_reaches(AT, AT - REACH) && !a64_b_reaches(AT, AT - REACH - 4), "back");
	EXPECT(a64_br(A64_IP0), "br x16");
	EXPECT(a64_ret(A64_IP0), "ret x16");
	EXPECT(a64_retarget(ASSEMBLED("b.ne .-4"), AT, AT + 8), "b.ne .+8");
	EXPECT(a64_retarget(ASSEMBLED("cbz w3, .+64"), AT, AT - 8), "cbz w3, .-8");
	EXPECT(a64_retarget(ASSEMBLED("tbnz x5, #63, .-4"), AT, AT + 8), "tbnz x5, #63, .+8");
}

static void test_loads(void)
{
	EXPECT(a64_ldr_literal(A64_IP1, AT, AT - 32), "ldr x17, .-32");
	EXPECT(a64_load_through(ASSEMBLED("ldr w1, .+8"), A64_IP0), "ldr w1, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("ldr x2, .+8"), A64_IP0), "ldr x2, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("ldrsw x3, .+8"), A64_IP0), "ldrsw x3, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("prfm pstl1keep, .+8"), A64_IP0),
	       "prfm pstl1keep, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("ldr s4, .+8"), A64_IP0), "ldr s4, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("ldr d5, .+8"), A64_IP0), "ldr d5, [x16]");
	EXPECT(a64_load_through(ASSEMBLED("ldr q6, .+8"), A64_IP0), "ldr q6, [x16]");
}

int main(void)
{
	test_branches();
	test_loads();
	EXPECT(a64_mov(A64_IP0, 3), "mov x16, x3");
	EXPECT(a64_aut_for(ASSEMBLED("paciasp")), "autiasp");
	EXPECT(a64_aut_for(ASSEMBLED("pacibsp")), "autibsp");
	return failed_checks != 0;
}
