/* Entry and exit of a probe, and the banks of ready-made code. docs/design.md draws the flow. */
#include "arch/aarch64/asm.inc"
#include "arch/arch.h"
#include "arch/dwarf.h"
#include "arch/frameless.inc"
#include "arch/layout.h"

/* Offsets in struct pms_regs, and its size. */
#define AT_RESUME 128
#define AT_THREAD 144
#define AT_FLAGS 152
#define AT_RECORD 160
#define SAVED 176

#define X16 16
#define LINK 30
#define SP 31
#define PC 32
#define ANCHOR_SIZE 20

/*
 * With an address in a thunk on the expression's stack, gives that of its entry in pms_sites. The
 * thunk's last instruction branches to the anchor at the end of the bank, and the word behind the
 * anchor leads to the table, whose entries are half as far apart as the thunks.
 */
#define SITE_OF_THUNK \
	LITERAL(15), DW_OP_or, LITERAL(3), DW_OP_minus, \
	DW_OP_dup, DW_OP_deref_size, 4, DW_OP_const4u, 0xff, 0xff, 0xff, 0x03, DW_OP_and, \
	LITERAL(2), DW_OP_shl, \
	DW_OP_over, DW_OP_over, DW_OP_plus, DW_OP_plus_uconst, ANCHOR_SIZE, DW_OP_deref_size, 4, \
	DW_OP_swap, LITERAL(1), DW_OP_shr, DW_OP_plus, DW_OP_plus
#define SITE_OF_THUNK_SIZE 27

/*
 * An address in the thunk that is being unwound. libgcc and libunwind 1.x have it in x30, perhaps
 * signed. LLVM's unwinder leaves x30 stale and has it in pc, a register that libgcc lacks. So x30 is
 * taken if the third instruction there is a thunk's.
 */
#define THIS_THUNK \
	VALUE_OF(LINK), DW_OP_const8u, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and, \
	DW_OP_dup, DW_OP_plus_uconst, 8, DW_OP_deref_size, 4, DW_OP_const4u, 0x10, 0, 0, 0x10, \
	DW_OP_eq, DW_OP_bra, 4, 0, DW_OP_drop, DW_OP_bregx, PC, 0
#define THIS_THUNK_SIZE 30

/*
 * Every scratch register has to be kept, because with -fipa-ra a caller holds values in any that
 * its callee leaves alone. Counting needs only these four.
 */
.macro COUNTING_REGISTERS operation
	\operation x0, x1, [sp, #0]
	\operation x2, x3, [sp, #16]
.endm

.macro HIGH_REGISTERS operation, base
	\operation x8, x9, [sp, #\base]
	\operation x10, x11, [sp, #\base + 16]
	\operation x12, x13, [sp, #\base + 32]
	\operation x14, x15, [sp, #\base + 48]
.endm

/* With PMS_FIXED_REGISTERS, the hot path is compiled to leave x8 to x15 alone. */
.macro OTHER_REGISTERS operation
	\operation x4, x5, [sp, #32]
	\operation x6, x7, [sp, #48]
#ifndef PMS_FIXED_REGISTERS
	HIGH_REGISTERS \operation, 64
#endif
.endm

/* Puts the thread in x0. */
.macro BEGIN_FRAME
	sub sp, sp, #SAVED
	.cfi_def_cfa_offset SAVED
	COUNTING_REGISTERS stp
	adrp x0, :gottprel:pms_self
	ldr x0, [x0, :gottprel_lo12:pms_self]
	mrs x1, tpidr_el0
	ldr x0, [x1, x0]
.endm

.macro END_FRAME
	COUNTING_REGISTERS ldp
	add sp, sp, #SAVED
	.cfi_def_cfa_offset 0
.endm

/*
 * The flags are kept because a function in assembly may begin with a conditional branch. The
 * thread's address shows a later probe that this one is still on the stack.
 */
.macro SAVE_FOR_CALL
	OTHER_REGISTERS stp
	stp x29, x30, [sp, #AT_RECORD]
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	add x29, sp, #AT_RECORD
	mrs x3, nzcv
	stp x0, x3, [sp, #AT_THREAD]
.endm

.macro RESTORE_AFTER_CALL
	OTHER_REGISTERS ldp
	ldp x29, x30, [sp, #AT_RECORD]
	.cfi_restore x29
	.cfi_restore x30
.endm

/*
 * x17: the probe. x30: the caller's return address. This puts the probe's slot in x2, and makes x3
 * negative if the call is measured. Until the flags are saved, no instruction may set them.
 *
 * A stub that has undone a paciasp has run two instructions more than the others, so it enters at
 * the second landing pad. Every call then costs its caller what calibration has measured.
 */
.macro BEGIN_ENTRY name
	.balign 64
SYMBOL \name
	.cfi_def_cfa_offset 0
	BTI_C
	nop
	BTI_C
	BEGIN_FRAME
	ldp w2, w3, [x17, #PMS_AT_PROBE_SLOT]
	ldr w1, [x0, #PMS_AT_THREAD_TIMED_SLOTS]
	sub x3, x3, x1
.endm

.macro GO_ON_UNMEASURED
	ldr x17, [x17, #PMS_AT_PROBE_RESUME]
	END_FRAME
	br x17
	.cfi_def_cfa_offset SAVED
.endm

/* With `samples`, some calls go to probe/sampling.c. Without, four steps keep the length the same. */
.macro COUNT samples
	adrp x1, pms_process
	ldr x1, [x1, :lo12:pms_process]
	adrp x3, pms_live
	ldr x3, [x3, :lo12:pms_live + PMS_AT_COMMANDS]
	ldr x16, [x0, #PMS_AT_THREAD_ENTRY_EPOCH]
	add x1, x1, x3
	eor x1, x1, x16
	cbnz x1, .Lcount_in_c
	ldr w1, [x0, #PMS_AT_THREAD_SLOT_COUNT]
	sub x1, x2, x1
	tbz x1, #63, .Lno_row
	ldr x1, [x0, #PMS_AT_THREAD_SLOTS]
	ldr x1, [x1, x2, lsl #3]
	cbz x1, .Lno_row
.if \samples
	ldr w2, [x0, #PMS_AT_THREAD_COUNTED_COUNTDOWN]
	sub w2, w2, #1
	str w2, [x0, #PMS_AT_THREAD_COUNTED_COUNTDOWN]
	tbnz w2, #31, .Lcount_in_c
.else
	nop
	nop
	nop
	cbz x1, .Lno_row
.endif
	/* A signal makes the exclusive store fail, so a handler's count is not lost. */
	add x1, x1, #PMS_AT_ROW_CALLS
1:	ldxr x2, [x1]
	add x2, x2, #1
	stxr w3, x2, [x1]
	cbnz w3, 1b
	ldr x1, [x0, #PMS_AT_THREAD_PENDING_CALLS]
	add x1, x1, #1
	str x1, [x0, #PMS_AT_THREAD_PENDING_CALLS]
	GO_ON_UNMEASURED
.endm

/*
 * Calls the probe, and goes on from the thunk that holds the return address that it gives. If that
 * is the return address that the function has already, it jumps to the function instead. A tail
 * call goes that way, so both ways are padded to the same number of instructions and of jumps.
 */
.macro CALL_PROBE function
	SAVE_FOR_CALL
	ldr x16, [x17, #PMS_AT_PROBE_RESUME]
	str x16, [sp, #AT_RESUME]
	mov x1, x17
	add x2, sp, #SAVED
	bl \function
	ldr x17, [sp, #AT_RESUME]
	ldr x1, [sp, #AT_FLAGS]
	msr nzcv, x1
	RESTORE_AFTER_CALL
	sub x16, x0, #8			/* PMS_ARCH_THUNK_RETURN */
	eor x0, x0, x30
	cbz x0, 1f
	END_FRAME
	mov x30, x16			/* an unwinder finds the site from there */
	br x16
1:	.cfi_def_cfa_offset SAVED
	END_FRAME
	nop
	nop
	b 2f
2:	br x17
	.cfi_def_cfa_offset SAVED
.endm

	.balign 64
	.cfi_startproc
	BEGIN_ENTRY pms_arch_enter_plain
	tbz x3, #63, .Lcount
.Lmeasure_plain:
	CALL_PROBE pms_usual_enter_plain
	.size pms_arch_enter_plain, . - pms_arch_enter_plain

	BEGIN_ENTRY pms_arch_enter_count
	tbnz x3, #63, .Lmeasure_plain
.Lcount:
	COUNT 0
.Lno_row:
	ldrb w1, [x0, #PMS_AT_THREAD_STOPPED]
	cbz w1, .Lcount_in_c
	ldr x1, [x17, #PMS_AT_PROBE_ACTION]
	cbnz x1, .Lcount_in_c
	GO_ON_UNMEASURED
.Lcount_in_c:
	CALL_PROBE pms_usual_count
	.size pms_arch_enter_count, . - pms_arch_enter_count

/* Counting comes first here, because the calls that PMSHIM_SAMPLE=auto drops are the most frequent. */
	BEGIN_ENTRY pms_arch_enter_keyed
	tbnz x3, #63, .Lmeasure_keyed
	COUNT 1
.Lmeasure_keyed:
	CALL_PROBE pms_usual_enter_keyed
	.size pms_arch_enter_keyed, . - pms_arch_enter_keyed
	.cfi_endproc

/* x30: the caller's return address. */
	.balign 64
SYMBOL pms_arch_leave
	.cfi_startproc
	BEGIN_FRAME
	SAVE_FOR_CALL
	add x1, sp, #SAVED
	bl pms_usual_leave
	RESTORE_AFTER_CALL
	END_FRAME
	ret
	.cfi_endproc
	.size pms_arch_leave, . - pms_arch_leave

/* libc may use x18, which the library's own code leaves alone. */
SYMBOL pms_arch_call_outside
	.cfi_startproc
	stp x29, x30, [sp, #-96]!
	.cfi_def_cfa_offset 96
	.cfi_offset x29, -96
	.cfi_offset x30, -88
	mov x29, sp
	HIGH_REGISTERS stp, 16
	str x18, [sp, #80]
	blr x3
	ldr x18, [sp, #80]
	HIGH_REGISTERS ldp, 16
	ldp x29, x30, [sp], #96
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
	.size pms_arch_call_outside, . - pms_arch_call_outside

	.balign PMS_THUNK_SIZE
SYMBOL pms_arch_thunks
	/*
	 * With x16 as the return column, LLVM's unwinder sets x30 too, and does not take this thunk
	 * for the next.
	 */
	RULES_FOR_LIBGCC pms_arch_thunks, X16, pms_leaving_personality
	.byte DW_CFA_def_cfa, SP, 8
	.byte DW_CFA_val_expression, SP, 2, VALUE_OF(SP)
	/*
	 * Valgrind warns of the operations in the real rule. It gives up in silence at this one, which
	 * lacks an operand, and which no unwinder evaluates because the next rule replaces it.
	 */
	.byte DW_CFA_expression, X16, 1, DW_OP_plus
	.byte DW_CFA_expression, X16, THIS_THUNK_SIZE + SITE_OF_THUNK_SIZE, THIS_THUNK, SITE_OF_THUNK
	.byte DW_CFA_expression, LINK, THIS_THUNK_SIZE + SITE_OF_THUNK_SIZE, THIS_THUNK, SITE_OF_THUNK
	RULES_FOR_OTHERS
	.byte DW_CFA_def_cfa, SP, 0
	END_RULES pms_arch_thunks, (PMS_SITES*PMS_THUNK_SIZE)
	/* Spelled as words, so that the assembler has no fix-ups to make: adr x16, . and b anchor. */
	.set .Lleft, PMS_SITES
	.rept PMS_SITES
	BTI_C
	blr x17
	.inst 0x10000010
	.inst 0x14000000 + 4 * .Lleft - 3
	.set .Lleft, .Lleft - 1
	.endr

	/* The anchor. */
	.cfi_startproc
	adrp x17, pms_a64_site_base
	ldr x17, [x17, :lo12:pms_a64_site_base]
	add x17, x17, x16, lsr #1
	ldr x30, [x17]
	b pms_arch_leave
	.cfi_endproc
	/* The table has to lie after the bank, as .bss does after .text. */
	.long .Lsites + 8 * PMS_SITES - 6 + ANCHOR_SIZE - .
	.balign PMS_THUNK_SIZE
	.size pms_arch_thunks, . - pms_arch_thunks

/* No call returns into a patch here, so this bank is empty. */
SYMBOL pms_arch_relay_code

/* These need no new code, so they work where a policy forbids making memory executable. */
SYMBOL pms_arch_got_stubs
	.cfi_startproc
	.irp trampoline, pms_arch_enter_plain, pms_arch_enter_keyed
	.set .Li, 0
	.rept PMS_GOT_STUBS
	BTI_C
	adrp x17, .Lgot_probes + 8 * .Li
	ldr x17, [x17, :lo12:.Lgot_probes + 8 * .Li]
	b \trampoline
	.set .Li, .Li + 1
	.endr
	.endr
	.cfi_endproc
	.size pms_arch_got_stubs, . - pms_arch_got_stubs

/* x0: the exception. x1: the call site. */
SYMBOL pms_arch_landing_pad
	.cfi_startproc
	.cfi_undefined x30
	hint 38				/* bti jc */
	mov x30, x1
	b pms_unwinders_resume
	.cfi_endproc
	.size pms_arch_landing_pad, . - pms_arch_landing_pad

/* After the rest of the text, because a trial splits the mapping here. */
	.section .trial, "ax", %progbits
	.balign 65536
SYMBOL pms_arch_trial_page
	.zero 65536
	.size pms_arch_trial_page, 65536

#include "arch/tables.inc"
