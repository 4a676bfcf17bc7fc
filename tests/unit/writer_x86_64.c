/* The instruction writers, against Zydis's reading of what they write. */
#include <Zydis/Zydis.h>

#include "arch/x86_64/writer.h"
#include "check.h"

#define AT 0x100000000UL
#define REACH 0x80000000UL

static uint8_t buffer[16];
static struct x86_writer writer;

static struct x86_writer *fresh(void)
{
	writer = (struct x86_writer){.out = buffer, .capacity = sizeof(buffer), .at = AT};
	return &writer;
}

/* The writer must hold exactly one instruction, which reads as `text`. */
static void expect(const char *text)
{
	ZydisDisassembledInstruction read = {0};

	ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, AT, buffer, writer.length, &read);
	CHECK(strcmp(read.text, text) == 0 && read.info.length == writer.length, "'%s' is not '%s'",
	      read.text, text);
	CHECK(!writer.overflowed && !writer.out_of_reach, "%s", text);
}

static void test_forms(void)
{
	static const uint8_t compare[] = {0x83, 0x3d, 0, 0, 0, 0, 7}; /* cmpl $7, 0(%rip) */

	x86_put_jmp(fresh(), AT - 0x10);
	expect("jmp 0x00000000FFFFFFF0");
	CHECK(x86_here(&writer) == AT + X86_JMP_LENGTH, "the length of a jump");
	x86_put_jcc(fresh(), 0x4, AT + 0x1234);
	expect("jz 0x0000000100001234");
	x86_put_jcc(fresh(), 0xf, AT);
	expect("jnle 0x0000000100000000");
	x86_put_call(fresh(), AT + 6);
	expect("call 0x0000000100000006");
	x86_put_jmp_through(fresh(), AT - 8);
	expect("jmp [0x00000000FFFFFFF8]");
	x86_put_push_from(fresh(), AT + 0x20);
	expect("push [0x0000000100000020]");
	x86_put_pop_to_stack(fresh(), -16);
	expect("pop [rsp-0x10]");
	x86_put_notrack_jmp_through_stack(fresh(), -8);
	expect("notrack jmp [rsp-0x08]");
	x86_put_lea_rsp(fresh(), 8);
	expect("lea rsp, [rsp+0x08]");
	x86_put_int3(fresh());
	expect("int3");
	x86_put_rebased(fresh(), compare, sizeof(compare), 2, AT + 0x40);
	expect("cmp dword ptr [0x0000000100000040], 0x07");
	X86_PUT(fresh(), 0xff, x86_modrm_as_push(0x57), 0x18); /* from call *0x18(%rdi) */
	expect("push [rdi+0x18]");
}

static void test_limits(void)
{
	uintptr_t next = AT + X86_JMP_LENGTH;

	x86_put_jmp(fresh(), next + REACH - 1);
	expect("jmp 0x0000000180000004");
	x86_put_jmp(fresh(), next - REACH);
	expect("jmp 0x0000000080000005");
	x86_put_jmp(fresh(), next + REACH);
	CHECK(writer.out_of_reach, "one byte too far ahead");
	x86_put_jmp(fresh(), next - REACH - 1);
	CHECK(writer.out_of_reach, "one byte too far back");

	fresh()->capacity = X86_JMP_LENGTH;
	buffer[X86_JMP_LENGTH] = 0;
	x86_put_jmp(&writer, AT);
	CHECK(!writer.overflowed, "an exact fit");
	x86_put_int3(&writer);
	CHECK(writer.overflowed && buffer[X86_JMP_LENGTH] == 0, "one byte too many");
}

int main(void)
{
	test_forms();
	test_limits();
	return failed_checks != 0;
}
