/*
 * The two ways out of the library, and the vector state that they have to keep. A system call
 * clears the predicates and all but 128 bits of each SVE register, and leaves streaming mode. Any
 * of that may hold a hooked function's arguments or, under -fipa-ra, its caller's values.
 */
#include "arch/aarch64/asm.inc"
#include "arch/aarch64/vectors.h"

	.arch armv8-a+sve

#define SVCR S3_3_C4_C2_2
#define SMSTART_SM .inst 0xd503437f
#define STREAMING_BIT 32
#define SAVED_BIT 33

.macro ENTER
	.cfi_startproc
	BTI_C
	stp x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	.cfi_def_cfa_register x29
.endm

.macro LEAVE
	mov sp, x29
	ldp x29, x30, [sp], #32
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
.endm

.macro EACH_PREDICATE operation
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	\operation p\n, [sp, #\n, mul vl]
	.endr
.endm

.macro PUSH_IF_IN_USE n
	cmpne p1.d, p0/z, z\n\().d, #0
	b.eq . + 16
	addvl sp, sp, #-1
	str z\n, [sp]
	orr x9, x9, #1 << \n
.endm

/*
 * Pushes the predicates, and only those registers that have something to lose, because the stack
 * may be small. x9 says which.
 */
.macro PUSH_SCALABLE
	adrp x10, pms_a64_vectors
	ldr w10, [x10, :lo12:pms_a64_vectors]
	mov x9, #0
	tbz w10, #PMS_A64_SME_BIT, 1f
	mrs x11, SVCR
	bfi x9, x11, #STREAMING_BIT, #1
	cbnz x9, 2f
1:	tbz w10, #PMS_A64_SVE_BIT, 4f
2:	orr x9, x9, #1 << SAVED_BIT
	addvl sp, sp, #-2
	EACH_PREDICATE str
	ptrue p0.d
	tbnz x9, #STREAMING_BIT, 3f
	ptrue p1.d, vl2
	bic p0.b, p0/z, p0.b, p1.b
3:	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	PUSH_IF_IN_USE \n
	.endr
4:
.endm

.macro POP_SCALABLE
	tbz x9, #SAVED_BIT, 2f
	tbz x9, #STREAMING_BIT, 1f
	SMSTART_SM
1:	.irp n, 31,30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0
	tbz x9, #\n, . + 12
	ldr z\n, [sp]
	addvl sp, sp, #1
	.endr
	EACH_PREDICATE ldr
2:
.endm

/* long pms_a64_syscall(a, b, c, d, e, f, number) */
SYMBOL pms_a64_syscall
	ENTER
	mrs x12, fpsr			/* a change of mode sets it */
	PUSH_SCALABLE
	mov x8, x6
	svc #0
	POP_SCALABLE
	msr fpsr, x12
	LEAVE
	.size pms_a64_syscall, . - pms_a64_syscall

.macro EACH_VECTOR operation
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\operation q\n, [sp, #16 * \n]
	.endr
.endm

/* void pms_arch_call_on_stack(work, data, top) */
SYMBOL pms_arch_call_on_stack
	ENTER
	/* Valgrind sees a change of stacks only if the pointer lands below the new one's top. */
	sub x2, x2, #1
	and sp, x2, #-16
	PUSH_SCALABLE
	mrs x12, fpsr
	stp x9, x12, [x29, #16]
	sub sp, sp, #512
	EACH_VECTOR str
	mov x2, x0
	mov x0, x1
	blr x2
	EACH_VECTOR ldr
	add sp, sp, #512
	ldp x9, x12, [x29, #16]
	POP_SCALABLE
	msr fpsr, x12
	LEAVE
	.size pms_arch_call_on_stack, . - pms_arch_call_on_stack

/* Every entry is as long as the others, so a probe costs the same whichever the kernel picks. */
.macro COUNTER_READ name
	BTI_C
	mrs x0, \name
	ret
	nop
.endm

SYMBOL pms_a64_counter_reads
	.cfi_startproc
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	COUNTER_READ pmevcntr\n\()_el0
	.endr
	COUNTER_READ pmccntr_el0
	COUNTER_READ S3_3_C9_C4_0	/* pmicntr_el0 */
	.cfi_endproc
	.size pms_a64_counter_reads, . - pms_a64_counter_reads

/* struct pms_peeked pms_arch_peek(address) */
SYMBOL pms_arch_peek
	.cfi_startproc
	ldr x0, [x0]
	mov x1, #1
	ret
	.cfi_endproc
	.size pms_arch_peek, . - pms_arch_peek

	.bss
	.balign 4
	.globl pms_a64_vectors
	.hidden pms_a64_vectors
pms_a64_vectors:
	.zero 4
