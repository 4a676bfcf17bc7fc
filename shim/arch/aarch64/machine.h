/* The inline half of arch.h for arm64. */
#pragma once

#include <elf.h>

#include "rt/base.h"

#define PMS_ARCH_NAME "aarch64"
#define PMS_ARCH_ELF_MACHINE EM_AARCH64
#define PMS_ARCH_RELOC_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define PMS_ARCH_RELOC_GLOB_DAT R_AARCH64_GLOB_DAT
#define PMS_ARCH_RELOC_RELATIVE R_AARCH64_RELATIVE
#define PMS_ARCH_RELOC_IRELATIVE R_AARCH64_IRELATIVE
#define PMS_ARCH_ARGUMENT_REGISTERS 8
#define PMS_ARCH_DWARF_ARGUMENTS 0, 1, 2, 3, 4, 5
#define PMS_ARCH_DWARF_FP 29
#define PMS_ARCH_DWARF_SP 31
#define PMS_ARCH_ENTRY_CFA 0
#define PMS_ARCH_PAGE_MAX 65536
#define PMS_ARCH_THUNK_RETURN 8
#define PMS_ARCH_PATCH_MAX 8
#define PMS_ARCH_STUB_MAX 80
#define PMS_ARCH_REACH (128 * PMS_MIB - 4096)
#define PMS_ARCH_SHORT_REACH 4 /* the long search finds these too */
#define PMS_ARCH_USER_READS_COMMAND "sudo sysctl kernel.perf_user_access=1"
#define PMS_ARCH_CLOCKSOURCE "arch_sys_counter"
#define PMS_ARCH_STRICT_MODE_STOPS_TICKS false
#define PMS_ARCH_VFORK_CALL SYS_clone
#define PMS_ARCH_VDSO_CLOCK "__kernel_clock_gettime"
#define PMS_ARCH_COUNTER_READ "mrs"
#define PMS_ARCH_COUNTER_FAULT SIGILL
#define PMS_ARCH_COUNTER_WIDTH 0
#define PMS_ARCH_UNUSED_COUNTERS_FAULT true
#define PMS_ARCH_WALKS_FRAMES true
#define PMS_ARCH_WALK_STEP_PLAIN 8
#define PMS_ARCH_TAIL_CALL_EXTRA 0
#define PMS_ARCH_SECOND_PLACE_PLAIN(columns) (0 * (columns))
#define PMS_ARCH_SECOND_PLACE_JUMPS(columns) (0 * (columns))
#define PMS_ARCH_INDEX_MAX 33
#define PMS_ARCH_COUNTER_NUMBER(selector) ((selector)&63)
#define PMS_ARCH_COMMON_FIXED_COUNTERS (1ULL << 31)

#define PMS_ARCH_FORWARD(name, probe)                                                              \
	__asm__(".pushsection .text\n"                                                             \
		".balign 4\n"                                                                      \
		".globl " #name "\n"                                                               \
		".type " #name ", %function\n" #name ":\n"                                         \
		".cfi_startproc\n"                                                                 \
		"hint 34\n" /* bti c */                                                            \
		"adrp x17, " #probe "\n"                                                           \
		"ldr x17, [x17, :lo12:" #probe "]\n"                                               \
		"b pms_arch_enter_keyed\n"                                                         \
		".cfi_endproc\n"                                                                   \
		".size " #name ", . - " #name "\n"                                                 \
		".popsection")

/* What x29 points to in a function that keeps a frame pointer. */
struct pms_a64_record {
	const struct pms_a64_record *next;
	uintptr_t link;
};

/* What a trampoline saves. x8 to x15 are left out where probe/fast.c does not touch them. */
struct pms_regs {
	uint64_t x[16];
	uintptr_t resume, unused;
	const void *thread;
	uint64_t flags;
	struct pms_a64_record record;
};

PMS_INLINE struct pms_regs *pms_regs_at(uintptr_t frame)
{
	return (struct pms_regs *)frame - 1;
}

/* `index` counts from 0. */
PMS_INLINE uint64_t pms_regs_argument(const struct pms_regs *regs, unsigned index)
{
	return regs->x[index];
}

PMS_INLINE uint64_t pms_regs_result(const struct pms_regs *regs)
{
	return regs->x[0];
}

PMS_INLINE uintptr_t pms_regs_return_address(const struct pms_regs *regs)
{
	return regs->record.link;
}

PMS_INLINE uintptr_t pms_regs_frame_pointer(const struct pms_regs *regs)
{
	return (uintptr_t)regs->record.next;
}

/* A stack address that is the same at a call's entry and at its return. */
PMS_INLINE uintptr_t pms_regs_frame(const struct pms_regs *regs)
{
	return (uintptr_t)(regs + 1);
}

/* Without its pointer authentication code. */
PMS_INLINE uintptr_t pms_arch_plain_address(uintptr_t link)
{
	return link & ((1UL << 48) - 1);
}

/* A return address has no fixed place on the stack, so only the nearest frame record is tried. */
PMS_INLINE uint64_t pms_arch_doubt_caller(const struct pms_regs *regs, struct pms_caller caller)
{
	uintptr_t low = pms_regs_frame(regs), nearest = (uintptr_t)regs->record.next;
	uintptr_t applies = caller.readable & -(uintptr_t)caller.keeps_frame_pointer;
	const struct pms_a64_record *record = (const struct pms_a64_record *)pms_select(
		pms_within(nearest, low, (caller.frame - low) & applies), nearest,
		(uintptr_t)&regs->record);

	return ((pms_arch_plain_address(record->link) ^ *caller.return_address) |
		(record == &regs->record)) &
	       applies;
}

/*
 * Follows the frame records up to the caller's frame. The loop is in assembly so that each step is
 * PMS_ARCH_WALK_STEP_PLAIN instructions and a branch, however it ends. After 16 it gives the caller
 * the benefit of the doubt.
 */
PMS_INLINE struct pms_frame_walk pms_arch_seek_caller(const struct pms_regs *regs,
						      struct pms_caller caller)
{
	uintptr_t applies = caller.readable & -(uintptr_t)caller.keeps_frame_pointer;
	uintptr_t low = pms_regs_frame(regs), record = (uintptr_t)regs->record.next;
	uint64_t steps = 0, distance, link;

	__asm__("1: sub %[distance], %[record], %[low]\n"
		"cmp %[distance], %[span]\n"
		"csel %[record], %[record], %[safe], lo\n"
		"ldp %[record], %[link], [%[record]]\n"
		"and %[link], %[link], #0xffffffffffff\n"
		"add %[steps], %[steps], #1\n"
		"ccmp %[link], %[wanted], #4, lo\n"
		"ccmp %[steps], #16, #4, ne\n"
		"b.ne 1b"
		: [record] "+&r"(record), [steps] "+&r"(steps), [distance] "=&r"(distance),
		  [link] "=&r"(link)
		: [low] "r"(low), [span] "r"((caller.frame - low) & applies),
		  [safe] "r"(&regs->record), [wanted] "r"(*caller.return_address)
		: "cc", "memory");
	return (struct pms_frame_walk){(distance >= ((caller.frame - low) & applies)) & applies,
				       steps - 1};
}

PMS_HIDDEN long pms_a64_syscall(long a, long b, long c, long d, long e, long f, long number);

PMS_INLINE long pms_arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	return pms_a64_syscall(a, b, c, d, e, f, number);
}

/* The stack pointer that glibc has saved in a jmp_buf, still xor-ed with its pointer guard. */
PMS_INLINE uintptr_t pms_arch_guarded_stack_pointer(const uintptr_t *jump_buffer)
{
	return jump_buffer[13];
}

PMS_INLINE uintptr_t pms_arch_stack_pointer(void)
{
	uintptr_t pointer;

	__asm__ volatile("mov %0, sp" : "=r"(pointer));
	return pointer;
}

/* `if_zero` or `otherwise`, without a branch. */
PMS_INLINE uint64_t pms_arch_select(uint64_t value, uint64_t if_zero, uint64_t otherwise)
{
	__asm__("cmp %1, #0; csel %0, %2, %0, eq"
		: "+r"(otherwise)
		: "r"(value), "r"(if_zero)
		: "cc");
	return otherwise;
}

PMS_INLINE uint64_t pms_arch_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* Each counter has an instruction of its own. Entry i of this table reads index i + 1 into x0. */
extern PMS_HIDDEN const char pms_a64_counter_reads[PMS_ARCH_INDEX_MAX][16];

/* `selector` is the index of a perf page, less one. */
PMS_INLINE uint64_t pms_arch_counter(uint32_t selector)
{
	register uint64_t value __asm__("x0");

	__asm__ volatile("blr %1" : "=r"(value) : "r"(pms_a64_counter_reads[selector]) : "x30");
	return value;
}

/* Nothing that follows begins before all that precedes has finished. */
PMS_INLINE void pms_arch_fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

/* Atomic against this thread's signal handlers: an exception makes the store fail. */
PMS_INLINE void pms_arch_increment(uint64_t *count) /* NOLINT(readability-non-const-parameter) */
{
	__atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
}

PMS_INLINE uintptr_t pms_arch_ask_valgrind(const uintptr_t *request)
{
	register uintptr_t answer __asm__("x3") = 0;
	register const uintptr_t *words __asm__("x4") = request;

	__asm__ volatile(
		"ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
		"orr x10, x10, x10"
		: "+r"(answer)
		: "r"(words)
		: "cc", "memory");
	return answer;
}

PMS_INLINE uintptr_t pms_arch_thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}
