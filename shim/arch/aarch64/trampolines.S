/* Entry and exit of a probe, and the banks of ready-made code. docs/design.md draws the flow. */
#include "arch/aarch64/asm.inc"
#include "arch/arch.h"
#include "arch/dwarf.h"
#include "arch/layout.h"

/* struct pms_regs */
#define X18 128
#define HOOK 144
#define RECORD 160
#define SAVED 176

#define X16 16
#define LINK 30
#define SP 31
#define PC 32
#define ANCHOR_SIZE 20

/*
 * With an address in a thunk on the expression's stack, gives that of its entry in pms_sites. The
 * thunk's last instruction branches to the anchor at the end of its bank, and the word behind the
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

/* Every scratch register: with -fipa-ra, callers keep values in any that the callee leaves alone. */
.macro EACH_SCRATCH operation
	\operation x0, x1, [sp, #0]
	\operation x2, x3, [sp, #16]
	\operation x4, x5, [sp, #32]
	\operation x6, x7, [sp, #48]
	\operation x8, x9, [sp, #64]
	\operation x10, x11, [sp, #80]
	\operation x12, x13, [sp, #96]
	\operation x14, x15, [sp, #112]
.endm

.macro SAVE
	sub sp, sp, #SAVED
	.cfi_def_cfa_offset SAVED
	stp x29, x30, [sp, #RECORD]
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	add x29, sp, #RECORD
	EACH_SCRATCH stp
	adr x16, pms_arch_enter		/* the witness */
	stp x18, x16, [sp, #X18]
	adrp x0, :gottprel:pms_self
	ldr x0, [x0, :gottprel_lo12:pms_self]
	mrs x1, tpidr_el0
	ldr x0, [x1, x0]
.endm

.macro RESTORE
	EACH_SCRATCH ldp
	ldr x18, [sp, #X18]
	ldp x29, x30, [sp, #RECORD]
	.cfi_restore x29
	.cfi_restore x30
	add sp, sp, #SAVED
	.cfi_def_cfa_offset 0
.endm

/* Each way in has a copy, so that the same instructions follow a reading in both. */
.macro PROBE_AND_GO_ON function
	bl \function
	mov x16, x0
	ldp x17, x0, [sp, #HOOK]
	msr nzcv, x0
	ldr x17, [x17]			/* hook->resume */
	RESTORE
	cbnz x16, 1f
	br x17
1:	mov x30, x16			/* an unwinder finds the site from there */
	br x16
.endm

/* x17: the hook. x30: the caller's return address. */
	.balign 64
SYMBOL pms_arch_enter
	.cfi_startproc
	BTI_C
	SAVE
	mrs x16, nzcv			/* a function in assembly may begin with a conditional branch */
	stp x17, x16, [sp, #HOOK]
	mov x1, x17
	mov x2, sp
	ldrb w3, [x1, #PMS_AT_HOOK_MEASURED]
	ldrb w4, [x0, #PMS_AT_THREAD_TIMED]
	tst w3, w4
	b.eq 3f
	.cfi_remember_state
	PROBE_AND_GO_ON pms_probe_enter
3:	.cfi_restore_state
	PROBE_AND_GO_ON pms_probe_count
	.cfi_endproc
	.size pms_arch_enter, . - pms_arch_enter

/* x30: the caller's return address. */
	.balign 64
SYMBOL pms_arch_leave
	.cfi_startproc
	SAVE
	mov x1, sp
	bl pms_probe_leave
	RESTORE
	ret
	.cfi_endproc
	.size pms_arch_leave, . - pms_arch_leave

/*
 * A thunk has no frame. libgcc tells frames apart by their CFA, so it needs one that no real frame
 * has, and a rule of its own for sp. libunwind 1.x cannot follow such a rule, and needs the true CFA.
 */
.macro THUNKS for_libunwind
	.cfi_startproc simple
.if \for_libunwind
	.cfi_def_cfa sp, 0
.else
	.cfi_def_cfa sp, 8
	.cfi_escape DW_CFA_val_expression, SP, 2, LITERAL(8), DW_OP_minus
	/* LLVM's unwinder then sets x30 too, and does not take this thunk for the next. */
	.cfi_return_column X16
	.cfi_escape DW_CFA_expression, X16, THIS_THUNK_SIZE + SITE_OF_THUNK_SIZE, THIS_THUNK, SITE_OF_THUNK
.endif
	.cfi_escape DW_CFA_expression, LINK, THIS_THUNK_SIZE + SITE_OF_THUNK_SIZE, THIS_THUNK, SITE_OF_THUNK
	/* Spelled as words, so that the assembler has no fix-ups to make: adr x16, . and b anchor. */
	.set .Lleft, PMS_SITES
	.rept PMS_SITES
	BTI_C
	blr x17
	.inst 0x10000010
	.inst 0x14000000 + 4 * .Lleft - 3
	.set .Lleft, .Lleft - 1
	.endr
	.cfi_endproc

.Lanchor\for_libunwind:
	.cfi_startproc
	adrp x17, pms_a64_site_bases
	ldr x17, [x17, :lo12:pms_a64_site_bases + 8 * \for_libunwind]
	add x17, x17, x16, lsr #1
	ldr x30, [x17]
	b pms_arch_leave
	.cfi_endproc
	/* The table has to lie after the bank, as .bss does after .text. */
	.long .Lsites + 8 * PMS_SITES - 6 + ANCHOR_SIZE - .
	.balign PMS_THUNK_SIZE
.endm

	.balign PMS_THUNK_SIZE
SYMBOL pms_arch_thunks
	THUNKS 0
	.size pms_arch_thunks, . - pms_arch_thunks
SYMBOL pms_arch_libunwind_thunks
	THUNKS 1
	.size pms_arch_libunwind_thunks, . - pms_arch_libunwind_thunks

/* No call returns into a patch here, so this bank is empty. */
SYMBOL pms_arch_relay_code

/* These need no new code, so they work where a policy forbids making memory executable. */
SYMBOL pms_arch_got_stubs
	.cfi_startproc
	.set .Li, 0
	.rept PMS_GOT_STUBS
	BTI_C
	adrp x17, .Lgot_hooks + 8 * .Li
	ldr x17, [x17, :lo12:.Lgot_hooks + 8 * .Li]
	b pms_arch_enter
	.set .Li, .Li + 1
	.endr
	.cfi_endproc
	.size pms_arch_got_stubs, . - pms_arch_got_stubs

	.balign 65536
SYMBOL pms_arch_trial_page
	.zero 65536
	.size pms_arch_trial_page, 65536

#include "arch/tables.inc"
