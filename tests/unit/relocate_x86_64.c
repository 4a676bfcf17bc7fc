/* The relocator, on instructions whose moved form is known byte for byte. */
#include <string.h>

#include "arch/arch.h"
#include "check.h"

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

/* Moved code starts 0x1000 below the function, so offsets to fixed places grow by that. */
enum { FUNCTION = 0x500000, RESUME = FUNCTION - 0x1000, STUB_HEAD = 32 + 6 + 5 };

static const struct sample {
	const char *name;
	const uint8_t *code;
	size_t size;
	const uint8_t *moved; /* NULL when it has to be refused */
	size_t moved_size;
} samples[] = {
	{"rip-relative load", BYTES(0x48, 0x8b, 0x05, 0x20, 0, 0, 0), /* mov 0x20(%rip), %rax */
	 BYTES(0x48, 0x8b, 0x05, 0x20, 0x10, 0, 0,		      /* mov 0x1020(%rip), %rax */
	       0xe9, 0xfb, 0x0f, 0, 0)},			      /* jmp function + 7 */
	{"immediate after the offset",
	 BYTES(0x83, 0x3d, 0x20, 0, 0, 0, 7), /* cmpl $7, 0x20(%rip) */
	 BYTES(0x83, 0x3d, 0x20, 0x10, 0, 0, 7, 0xe9, 0xfb, 0x0f, 0, 0)},
	{"short branch", BYTES(0x48, 0x85, 0xff, 0x74, 0x10),  /* test %rdi, %rdi; je +0x10 */
	 BYTES(0x48, 0x85, 0xff, 0x0f, 0x84, 0x0c, 0x10, 0, 0, /* je function + 0x15 */
	       0xe9, 0xf7, 0x0f, 0, 0)},
	{"short jump", BYTES(0xeb, 0x10), BYTES(0xe9, 0x0d, 0x10, 0, 0)},
	{"return", BYTES(0x31, 0xc0, 0xc3), BYTES(0x31, 0xc0, 0xc3)},
	{"room for a patch", BYTES(0x90, 0x90, 0x90, 0x90, 0x90), BYTES(0xe9, 0x00, 0x10, 0, 0)},
	{"a ModRM byte that only looks rip-relative",
	 BYTES(0x0f, 0x20, 0x05, 0xc3), /* mov %cr0, %rbp */
	 BYTES(0x0f, 0x20, 0x05, 0xc3)},
	{"jrcxz", BYTES(0xe3, 0x10, 0x48, 0x89, 0xf8), NULL, 0},
	{"xbegin", BYTES(0xc7, 0xf8, 0x10, 0, 0, 0), NULL, 0},
	{"system call", BYTES(0x31, 0xc0, 0x0f, 0x05, 0xc3), NULL, 0},
	{"breakpoint", BYTES(0xcc, 0x48, 0x89, 0xe5, 0x53), NULL, 0},
	{"far jump", BYTES(0xff, 0x2d, 0x20, 0, 0, 0), NULL, 0},
	{"operand out of reach", BYTES(0x48, 0x8d, 0x05, 0xff, 0xff, 0xff, 0x7f), NULL, 0},
	{"not an instruction", BYTES(0x06, 0x06, 0x06, 0x06, 0x06), NULL, 0},
};

int main(void)
{
	for (const struct sample *sample = samples; sample < samples + PMS_COUNT(samples);
	     sample++) {
		uint8_t out[PMS_ARCH_STUB_MAX];
		struct pms_stub stub = {.code = sample->code,
					.size = sample->size,
					.from = FUNCTION,
					.at = RESUME - STUB_HEAD,
					.trampoline = 0x600000,
					.out = out};
		const char *problem = pms_arch_build_stub(&stub);

		CHECK(!problem == !!sample->moved, "%s: %s", sample->name,
		      problem ? problem : "accepted");
		if (!problem && sample->moved)
			CHECK(stub.resume == RESUME &&
				      stub.length == STUB_HEAD + sample->moved_size &&
				      memcmp(out + STUB_HEAD, sample->moved, sample->moved_size) ==
					      0,
			      "%s", sample->name);
	}
	return failed_checks != 0;
}
