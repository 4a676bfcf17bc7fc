/* The relocator, by running each first instruction where it was and from a stub far away. */
#include <sys/auxv.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "check.h"

/* The stub can reach the function, but not what the function reaches. */
enum {
	STUB = 0,
	FUNCTION = (128 << 20) - 0x10000,
	NEAR = FUNCTION + 0x4004,
	FAR = FUNCTION + (100 << 20)
};

#define RET 0xd65f03c0
#define RET_X9 0xd65f0120
#define FMOV_X0_D0 0x9e660000
#define MOVE(value) (0xd2800000 | (value) << 5) /* mov x0, #value */
#define TO(place) (((place)-FUNCTION) / 4)

static const struct sample {
	const char *name;
	uint32_t code[3];
	bool refused;
} samples[] = {
	{"adr", {0x30000000 | TO(NEAR) << 5, RET}, false},
	{"adr, backwards", {0x10ffffe0, RET}, false},
	{"adrp", {0xb0001000, RET}, false},
	{"ldr w", {0x18000000 | TO(NEAR) << 5, RET}, false},
	{"ldr x", {0x58000000 | TO(NEAR) << 5, RET}, false},
	{"ldrsw", {0x98000000 | TO(NEAR) << 5, RET}, false},
	{"prfm", {0xd8000000 | TO(NEAR) << 5, RET}, false},
	{"ldr s", {0x1c000000 | TO(NEAR) << 5, FMOV_X0_D0, RET}, false},
	{"ldr d", {0x5c000000 | TO(NEAR) << 5, FMOV_X0_D0, RET}, false},
	{"ldr q", {0x9c000000 | TO(NEAR) << 5, 0x9eae0000 /* fmov x0, v0.d[1] */, RET}, false},
	{"b", {0x14000000 | TO(NEAR)}, false},
	{"b, by a veneer", {0x14000000 | TO(FAR)}, false},
	{"bl", {0x94000000 | TO(NEAR), RET_X9}, false},
	{"bl, by a veneer", {0x94000000 | TO(FAR), RET_X9}, false},
	{"blr", {0xd63f0020, RET_X9}, false},
	{"br", {0xd61f0020}, false},
	{"b.eq", {0x54000000 | TO(NEAR) << 5, MOVE(7), RET}, false},
	{"b.ne, by a veneer", {0x54000001 | (TO(FUNCTION + 0xffff0)) << 5, MOVE(7), RET}, false},
	{"cbz", {0xb4000000 | TO(NEAR) << 5, MOVE(7), RET}, false},
	{"cbnz", {0x35000000 | TO(NEAR) << 5, MOVE(7), RET}, false},
	{"tbz", {0x36000000 | TO(NEAR) << 5, MOVE(7), RET}, false},
	{"tbnz", {0x37000000 | TO(NEAR) << 5, MOVE(7), RET}, false},
	{"paciasp, then cbz", {0xd503233f, 0xb4000020, 0xd65f0bff /* retaa */}, false},
	{"brk", {0xd4200000}, true},
	{"svc", {0xd4000001}, true},
	{"movprfx", {0x0420bc20}, true},
	{"blraaz", {0xd63f083f}, true},
};

/* x9 holds the return address too, for a sample that begins with a call. */
static PMS_NOINLINE uint64_t run(uintptr_t code, uint64_t argument, const char *callee)
{
	register uint64_t x0 __asm__("x0") = argument;
	register const char *x1 __asm__("x1") = callee;

	__asm__ volatile("cmp x0, #0; adr x9, 1f; blr %2; 1:"
			 : "+r"(x0)
			 : "r"(x1), "r"(code)
			 : "x9", "x16", "x17", "x30", "v0", "cc", "memory");
	return x0;
}

static void place(char *at, const void *code, size_t size)
{
	/* QEMU 7.2 overlooks a change of code by the SVE stores of memcpy. */
	for (size_t i = 0; i < size; i++)
		((volatile char *)at)[i] = ((const char *)code)[i];
	__builtin___clear_cache(at, at + size);
}

static void try_sample(char *memory, const struct sample *sample)
{
	uint8_t out[PMS_ARCH_STUB_MAX];
	struct pms_stub stub = {.code = (const uint8_t *)sample->code,
				.size = pms_arch_patch_size((const uint8_t *)sample->code, 8),
				.from = (uintptr_t)memory + FUNCTION,
				.at = (uintptr_t)memory + STUB + 0x100,
				.out = out};
	const char *problem = pms_arch_build_stub(&stub);

	CHECK(!!problem == sample->refused, "%s: %s", sample->name, problem ? problem : "accepted");
	/* retaa is undefined on a CPU without pointer authentication. */
	if (problem || (stub.size == 8 && !(getauxval(AT_HWCAP) & HWCAP_PACA)))
		return;
	place(memory + STUB + 0x100, out, stub.length);
	for (uint64_t argument = 0; argument < 2; argument++) {
		uint64_t plain;

		place(memory + FUNCTION, sample->code, sizeof(sample->code));
		plain = run(stub.from, argument, memory + FAR);
		place(memory + FUNCTION, stub.jump.bytes, stub.jump.size);
		CHECK(run(stub.resume, argument, memory + FAR) == plain, "%s, with %lu",
		      sample->name, argument);
	}
}

int main(void)
{
	/* mov x0, x30; ret; and data */
	static const uint32_t callee[] = {0xaa1e03e0, RET, 0x89abcdef, 0x01234567};
	char *memory = mmap(NULL, FAR + 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	place(memory + NEAR, callee, sizeof(callee));
	place(memory + FUNCTION + 0xffff0, callee, sizeof(callee));
	place(memory + FAR, callee, sizeof(callee));
	for (size_t i = 0; i < PMS_COUNT(samples); i++)
		try_sample(memory, &samples[i]);
	return failed_checks != 0;
}
