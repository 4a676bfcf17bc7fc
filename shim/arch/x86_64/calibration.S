/* The functions that calibration sends through the trampolines. */
#include "arch/arch.h"
#include "arch/x86_64/asm.inc"

	.balign 64
SYMBOL pms_calibration_driver
	.cfi_startproc
	endbr64
	.irp register, rbx, r12, r13, r14, r15
	push %\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\register, 0
	.endr
	mov %rdi, %rbx
	mov %rsi, %r12
	mov %rdx, %r13
	mov %rcx, %r14
1:	mov %r14, %rdi
	call *%rbx
SYMBOL pms_calibration_first_site
	mov %r14, %rdi
	call *%r12
SYMBOL pms_calibration_second_site
	dec %r13
	jnz 1b
	.irp register, r15, r14, r13, r12, rbx
	pop %\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore %\register
	.endr
	ret
	.cfi_endproc

	.balign 64
SYMBOL pms_calibration_entries
	.set .Li, 0
	.rept PMS_CALIBRATION_TARGETS
	.cfi_startproc
	endbr64
	jmp 1f
	int3
1:	pushq pms_calibration_probes + 8 * .Li(%rip)
	.cfi_adjust_cfa_offset 8
	.if .Li < PMS_CALIBRATION_PLAIN_TARGETS
	jmp pms_arch_enter_plain
	.else
	jmp pms_arch_enter_keyed
	.endif
	.cfi_endproc
	.balign PMS_CALIBRATION_SIZE
	.set .Li, .Li + 1
	.endr

	.cfi_startproc
SYMBOL pms_calibration_bodies
	.rept 4
	endbr64
	ret
	.balign PMS_CALIBRATION_SIZE
	.endr
SYMBOL pms_calibration_longer
	endbr64
	.fill PMS_CALIBRATION_NOPS, 1, 0x90
	ret
	.balign PMS_CALIBRATION_SIZE
SYMBOL pms_calibration_jumping
	endbr64
	jmp pms_calibration_bodies
SYMBOL pms_calibration_storing
	endbr64
	movl $1, (%rdi)
	ret
	.cfi_endproc
