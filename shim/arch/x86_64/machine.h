/* The inline half of arch.h for x86-64. */
#pragma once

#include <elf.h>

#include "rt/base.h"

#define PMS_ARCH_NAME "x86_64"
#define PMS_ARCH_ELF_MACHINE EM_X86_64
#define PMS_ARCH_RELOC_JUMP_SLOT R_X86_64_JUMP_SLOT
#define PMS_ARCH_RELOC_GLOB_DAT R_X86_64_GLOB_DAT
#define PMS_ARCH_RELOC_RELATIVE R_X86_64_RELATIVE
#define PMS_ARCH_RELOC_IRELATIVE R_X86_64_IRELATIVE
#define PMS_ARCH_ARGUMENT_REGISTERS 6
#define PMS_ARCH_DWARF_ARGUMENTS 5, 4, 1, 2, 8, 9
#define PMS_ARCH_DWARF_FP 6
#define PMS_ARCH_DWARF_SP 7
#define PMS_ARCH_ENTRY_CFA 8
#define PMS_ARCH_PAGE_MAX 4096
#define PMS_ARCH_THUNK_RETURN 4
#define PMS_ARCH_PATCH_MAX 5
#define PMS_ARCH_STUB_MAX 128
#define PMS_ARCH_REACH (0x7fffffffUL - 4096)
#define PMS_ARCH_SHORT_REACH 132
#define PMS_ARCH_USER_READS_COMMAND "echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc"
#define PMS_ARCH_CLOCKSOURCE "tsc"
#define PMS_ARCH_STRICT_MODE_STOPS_TICKS true
#define PMS_ARCH_VFORK_CALL SYS_vfork
#define PMS_ARCH_VDSO_CLOCK "__vdso_clock_gettime"
#define PMS_ARCH_COUNTER_READ "rdpmc"
#define PMS_ARCH_COUNTER_FAULT SIGSEGV
#define PMS_ARCH_COUNTER_WIDTH 48
#define PMS_ARCH_UNUSED_COUNTERS_FAULT false
#define PMS_ARCH_WALKS_FRAMES false
#define PMS_ARCH_WALK_STEP_PLAIN 0
#define PMS_ARCH_TAIL_CALL_EXTRA 1
#define PMS_ARCH_SECOND_PLACE_PLAIN(columns) (12 + 7 * (columns))
#define PMS_ARCH_SECOND_PLACE_JUMPS(columns) (1 + (columns))
#define PMS_ARCH_INDEX_MAX UINT32_MAX
/* The register of top-down shares becomes 16, and the fixed counters begin at 32. */
#define PMS_ARCH_COUNTER_NUMBER(selector) (((selector) | (selector) >> 25) & 63)
#define PMS_ARCH_COMMON_FIXED_COUNTERS (7ULL << 32)

#define PMS_ARCH_FORWARD(name, probe)                                                              \
	__asm__(".pushsection .text\n"                                                             \
		".globl " #name "\n"                                                               \
		".type " #name ", @function\n" #name ":\n"                                         \
		".cfi_startproc\n"                                                                 \
		"endbr64\n"                                                                        \
		"pushq " #probe "(%rip)\n"                                                         \
		".cfi_adjust_cfa_offset 8\n"                                                       \
		"jmp pms_arch_enter_keyed\n"                                                       \
		".cfi_endproc\n"                                                                   \
		".size " #name ", . - " #name "\n"                                                 \
		".popsection")

/* What a trampoline saves. Only a keyed or general probe can count on r8 and r9. */
struct pms_regs {
	uint64_t arguments[6];
	uint64_t rax, r10, r11, rbp;
	const void *thread;
	uintptr_t next, resume; /* where the trampoline goes on, and where the function does */
	const void *probe;
	uintptr_t return_address;
};

PMS_INLINE struct pms_regs *pms_regs_at(uintptr_t frame)
{
	return (struct pms_regs *)(frame - offsetof(struct pms_regs, return_address));
}

/* `index` counts from 0. */
PMS_INLINE uint64_t pms_regs_argument(const struct pms_regs *regs, unsigned index)
{
	return regs->arguments[index];
}

PMS_INLINE uint64_t pms_regs_result(const struct pms_regs *regs)
{
	return regs->rax;
}

PMS_INLINE uintptr_t pms_regs_return_address(const struct pms_regs *regs)
{
	return regs->return_address;
}

PMS_INLINE uintptr_t pms_regs_frame_pointer(const struct pms_regs *regs)
{
	return regs->rbp;
}

PMS_INLINE uintptr_t pms_arch_plain_address(uintptr_t return_address)
{
	return return_address;
}

/* A stack address that is the same at a call's entry and at its return. */
PMS_INLINE uintptr_t pms_regs_frame(const struct pms_regs *regs)
{
	return (uintptr_t)&regs->return_address;
}

/* The return address lies at the frame. If that may not be read, it is compared with itself. */
PMS_INLINE uint64_t pms_arch_doubt_caller(const struct pms_regs *regs, struct pms_caller caller)
{
	uintptr_t known = (uintptr_t)caller.return_address;

	(void)regs;
	return *(const uintptr_t *)(known + ((caller.frame - known) & caller.readable)) ^
	       *caller.return_address;
}

PMS_INLINE struct pms_frame_walk pms_arch_seek_caller(const struct pms_regs *regs,
						      struct pms_caller caller)
{
	return (struct pms_frame_walk){pms_arch_doubt_caller(regs, caller), 0};
}

PMS_INLINE long pms_arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

/* The stack pointer that glibc has saved in a jmp_buf, still xor-ed with its pointer guard. */
PMS_INLINE uintptr_t pms_arch_guarded_stack_pointer(const uintptr_t *jump_buffer)
{
	return jump_buffer[6] >> 17 | jump_buffer[6] << 47;
}

PMS_INLINE uintptr_t pms_arch_stack_pointer(void)
{
	uintptr_t pointer;

	__asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
	return pointer;
}

/* `if_zero` or `otherwise`, without a branch. */
PMS_INLINE uint64_t pms_arch_select(uint64_t value, uint64_t if_zero, uint64_t otherwise)
{
	__asm__("test %1, %1; cmovz %2, %0" : "+r"(otherwise) : "r"(value), "r"(if_zero) : "cc");
	return otherwise;
}

PMS_INLINE uint64_t pms_arch_ticks(void)
{
	uint64_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return high << 32 | low;
}

/* `selector` is the index of a perf page, less one. */
PMS_INLINE uint64_t pms_arch_counter(uint32_t selector)
{
	uint64_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(selector));
	return high << 32 | low;
}

/* Nothing that follows begins before all that precedes has finished. */
PMS_INLINE void pms_arch_fence(void)
{
	__asm__ volatile("lfence" ::: "memory");
}

/* Atomic against this thread's signal handlers, not against other threads. */
PMS_INLINE void pms_arch_increment(uint64_t *count) /* NOLINT(readability-non-const-parameter) */
{
	__asm__ volatile("addq $1, %0" : "+m"(*count));
}

PMS_INLINE uintptr_t pms_arch_ask_valgrind(const uintptr_t *request)
{
	uintptr_t answer = 0;

	__asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
			 "xchg %%rbx, %%rbx"
			 : "+d"(answer)
			 : "a"(request)
			 : "cc", "memory");
	return answer;
}

PMS_INLINE uintptr_t pms_arch_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}
