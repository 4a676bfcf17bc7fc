/*
 * The trampolines, and the usual path of a probe. probe/usual.c has the same steps in C, and is
 * the easier one to read first. They are in assembly here to save only five registers, to share one
 * frame, and to make no call.
 *
 * Throughout, rsp is the call's frame: it points at the caller's return address. struct pms_regs
 * lies in the red zone below it, where signals leave it alone. rdi is the thread.
 */
#include "arch/layout.h"

/* The fields of struct pms_regs. */
#define SAVED 112
#define SAVED_RDI -112(%rsp)
#define SAVED_RSI -104(%rsp)
#define SAVED_RDX -96(%rsp)
#define SAVED_RCX -88(%rsp)
#define SAVED_R8 -80(%rsp)
#define SAVED_R9 -72(%rsp)
#define SAVED_RAX -64(%rsp)
#define SAVED_R10 -56(%rsp)
#define SAVED_R11 -48(%rsp)
#define SAVED_RBP -40(%rsp)
#define SAVED_THREAD -32(%rsp)
#define SAVED_NEXT -24(%rsp)
#define SAVED_RESUME -16(%rsp)
#define SAVED_PROBE -8(%rsp)

#define THREAD(field) PMS_AT_THREAD_##field(%rdi)
#define BIAS(column) PMS_AT_THREAD_BIASES + 16 * (column)(%rdi)
#define READING(column) PMS_AT_THREAD_READING + 8 * (column)(%rdi)
#define START(column) PMS_AT_CALL_COLUMNS + 16 * (column)
#define IN_CHILDREN(column) PMS_AT_CALL_COLUMNS + 16 * (column) + 8
#define TIME_LANE (PMS_AT_ROW_CALLS + 8)

/*
 * Every scratch register has to be kept, because with -fipa-ra a caller holds values in any that
 * its callee leaves alone. Counting needs only three.
 */
.macro RESTORE_THREE
	mov SAVED_RDI, %rdi
	mov SAVED_RSI, %rsi
	mov SAVED_RAX, %rax
.endm

/* The thread's address among them shows a later probe that this one is still on the stack. */
.macro SAVE_TWO_MORE
	mov %rdx, SAVED_RDX
	mov %rcx, SAVED_RCX
	mov %rdi, SAVED_THREAD
.endm

.macro RESTORE_FIVE
	mov SAVED_RDX, %rdx
	mov SAVED_RCX, %rcx
	RESTORE_THREE
.endm

/* Keys and call paths may need these. */
.macro SAVE_FOR_KEYS
	mov %r8, SAVED_R8
	mov %r9, SAVED_R9
	mov %rbp, SAVED_RBP
.endm

.macro LOAD_THREAD
	mov pms_self@gottpoff(%rip), %rdi
	mov %fs:(%rdi), %rdi
.endm

/* Calls a function of probe/fast.c. With PMS_FIXED_REGISTERS, that leaves r8 to r11 alone. */
.macro CALL_FAST function:vararg
#ifndef PMS_FIXED_REGISTERS
	mov %r8, SAVED_R8
	mov %r9, SAVED_R9
	mov %r10, SAVED_R10
	mov %r11, SAVED_R11
#endif
	sub $SAVED, %rsp
	.cfi_adjust_cfa_offset SAVED
	call \function
	add $SAVED, %rsp
	.cfi_adjust_cfa_offset -SAVED
#ifndef PMS_FIXED_REGISTERS
	mov SAVED_R8, %r8
	mov SAVED_R9, %r9
	mov SAVED_R10, %r10
	mov SAVED_R11, %r11
#endif
.endm

.macro CALL_OUTSIDE function
	lea \function(%rip), %rcx
	CALL_FAST pms_arch_call_outside
.endm

/* Leaves a column's reading in \into. */
.macro READ_CLOCK into
	rdtsc
	shl $32, %rdx
	add BIAS(0), %rax
	lea (%rax, %rdx), \into
.endm

/* A counter is 48 bits wide, and is extended by its sign. */
.macro READ_COUNTER column, into
	mov PMS_AT_THREAD_SELECTORS + 4 * (\column - 1)(%rdi), %ecx
	rdpmc
	movswq %dx, %rdx
	shl $32, %rdx
	add BIAS(\column), %rax
	lea (%rax, %rdx), \into
.endm

.macro IF_OFF_PMU checks, label
.if \checks
	mov THREAD(PAGES), %rdx
	cmpl $0, PMS_AT_PAGE_INDEX(%rdx)
	je \label
.endif
.endm

.macro IF_PAGES_CHANGED count, label
	mov THREAD(LOCKS), %ecx
	.set .Lpage, 0
	.rept \count
	mov PMS_AT_THREAD_PAGES + 8 * .Lpage(%rdi), %rdx
	sub PMS_AT_PAGE_LOCK(%rdx), %ecx
	.set .Lpage, .Lpage + 1
	.endr
	jnz \label
.endm

	.balign 64
	.cfi_startproc
#include "arch/x86_64/entry.inc"
#include "arch/x86_64/return.inc"

SYMBOL pms_x86_cached_readers
.Llog_clock:
	STOP_READER 0, 0, 1
	.irp checks, 0, 1
	.irp count, 1, 2, 3, 4
	.balign 32
.Lstart_\checks\count:
	START_READER \count, \checks
	.balign 32
.Lstop_\checks\count:
	STOP_READER \count, \checks
.Llog_\checks\count:
	STOP_READER \count, \checks, 1
	.endr
	.endr
	.size pms_x86_cached_readers, . - pms_x86_cached_readers
	.cfi_endproc

	.balign 16
SYMBOL pms_arch_call_outside
	.cfi_startproc
	.irp register, r8, r9, r10, r11
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	call *%rcx
	.irp register, r11, r10, r9, r8
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	ret
	.cfi_endproc
	.size pms_arch_call_outside, . - pms_arch_call_outside

	.section .data.rel.ro, "aw"
	.balign 8
	.globl pms_readers
	.hidden pms_readers
pms_readers:
	.irp half, stop, log
	.quad .Lstart_general, .Lstop_general
	.quad .Lstart_general, .Lstop_general
	.quad .Lstart_clock, .L\half\()_clock
	.irp name, _01, _02, _03, _04, _11, _12, _13, _14
	.quad .Lstart\name, .L\half\name
	.endr
	.endr
