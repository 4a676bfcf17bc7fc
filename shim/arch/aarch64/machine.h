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
#define PMS_ARCH_VDSO_CLOCK "__kernel_clock_gettime"
#define PMS_ARCH_COUNTER_READ "mrs"
#define PMS_ARCH_COUNTER_FAULT SIGILL
#define PMS_ARCH_INDEX_MAX 33
#define PMS_ARCH_ALLOW_USER_READS "run 'sudo sysctl kernel.perf_user_access=1'"

#define PMS_ARCH_FORWARD(name, hook)                                                               \
	__asm__(".pushsection .text\n"                                                             \
		".balign 4\n"                                                                      \
		".globl " #name "\n"                                                               \
		".type " #name ", %function\n" #name ":\n"                                         \
		".cfi_startproc\n"                                                                 \
		"hint 34\n" /* bti c */                                                            \
		"adrp x17, " #hook "\n"                                                            \
		"ldr x17, [x17, :lo12:" #hook "]\n"                                                \
		"b pms_arch_enter\n"                                                               \
		".cfi_endproc\n"                                                                   \
		".size " #name ", . - " #name "\n"                                                 \
		".popsection")

/* What x29 points to in a function that keeps a frame pointer. */
struct pms_a64_record {
	const struct pms_a64_record *next;
	uintptr_t link;
};

/* trampolines.S lays this out. */
struct pms_regs {
	uint64_t x[16], x18;
	uint64_t witness, hook, flags;
	struct pms_a64_record record;
};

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

/*
 * A quick pms_arch_may_return(), which has the last word when this is false. A return address has
 * no fixed place on the stack, so it is sought in the nearest frame records.
 */
PMS_INLINE bool pms_arch_seems_open(const struct pms_regs *regs, uintptr_t frame, uintptr_t thunk,
				    bool keeps_frame_pointer)
{
	const struct pms_a64_record *record = regs->record.next;
	uintptr_t low = pms_regs_frame(regs);

	for (int left = 16; left && keeps_frame_pointer; left--, record = record->next) {
		if (!pms_within((uintptr_t)record, low, frame - low))
			return false;
		if (pms_arch_plain_address(record->link) == thunk + PMS_ARCH_THUNK_RETURN)
			break;
	}
	return true;
}

PMS_HIDDEN long pms_a64_syscall(long a, long b, long c, long d, long e, long f, long number);

PMS_INLINE long pms_arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	return pms_a64_syscall(a, b, c, d, e, f, number);
}

PMS_INLINE uint64_t pms_arch_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* Each counter has an instruction of its own. Entry i of this table reads index i + 1 into x0. */
extern PMS_HIDDEN const char pms_a64_counter_reads[PMS_ARCH_INDEX_MAX][16];

/* `index` is that of a perf page, and is not 0. pms_arch_skip_counter() may change *sequence. */
PMS_INLINE uint64_t pms_arch_counter(uint32_t index, uint32_t *sequence)
{
	register uint64_t value __asm__("x0");
	register uint32_t kept __asm__("x17") = *sequence;

	__asm__ volatile("blr %2"
			 : "=r"(value), "+r"(kept)
			 : "r"(pms_a64_counter_reads[index - 1])
			 : "x30");
	*sequence = kept;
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

PMS_INLINE uintptr_t pms_arch_thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}
