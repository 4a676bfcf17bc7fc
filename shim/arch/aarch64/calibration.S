/* The functions that calibration sends through the trampolines. */
#include "arch/aarch64/asm.inc"
#include "arch/arch.h"

	.balign 64
SYMBOL pms_calibration_driver
	.cfi_startproc
	BTI_C
	stp x29, x30, [sp, #-48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	mov x29, sp
	stp x0, x1, [sp, #16]
	str x3, [sp, #40]
1:	str x2, [sp, #32]
	ldr x1, [sp, #16]
	ldr x0, [sp, #40]
	blr x1
SYMBOL pms_calibration_first_site
	ldr x1, [sp, #24]
	blr x1
SYMBOL pms_calibration_second_site
	ldr x2, [sp, #32]
	subs x2, x2, #1
	b.ne 1b
	ldp x29, x30, [sp], #48
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc

	.balign 64
	.cfi_startproc
SYMBOL pms_calibration_entries
	.set .Li, 0
	.rept PMS_CALIBRATION_TARGETS
	BTI_C
	b 1f
	udf #0
1:	adrp x17, pms_calibration_probes + 8 * .Li
	ldr x17, [x17, :lo12:pms_calibration_probes + 8 * .Li]
	.if .Li < PMS_CALIBRATION_PLAIN_TARGETS
	b pms_arch_enter_plain
	.else
	b pms_arch_enter_keyed
	.endif
	.balign PMS_CALIBRATION_SIZE
	.set .Li, .Li + 1
	.endr

SYMBOL pms_calibration_bodies
	.rept 4
	BTI_C
	ret
	.balign PMS_CALIBRATION_SIZE
	.endr
SYMBOL pms_calibration_longer
	BTI_C
	.rept PMS_CALIBRATION_NOPS
	nop
	.endr
	ret
SYMBOL pms_calibration_jumping
	BTI_C
	b pms_calibration_bodies
SYMBOL pms_calibration_storing
	BTI_C
	mov w1, #1
	str w1, [x0]
	ret
	.cfi_endproc
