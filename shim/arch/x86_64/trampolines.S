/* The banks of ready-made code: thunks, relays and GOT stubs. docs/design.md draws the flow. */
#include "arch/arch.h"
#include "arch/dwarf.h"
#include "arch/x86_64/asm.inc"

#define RSP 7
#define RIP 16

/* Eight bytes: 8 once a bank entry has pushed a word, which is from its tenth byte on; else 0. */
#define PUSHED VALUE_OF(RIP), LITERAL(15), DW_OP_and, LITERAL(10), DW_OP_ge, LITERAL(3), DW_OP_shl

/*
 * An entry of a thunk or relay bank has no frame. Its return address is in a table, `beyond`
 * bytes past the word that its second instruction names, and the rule finds that from rip. It does
 * without DW_OP_dup and DW_OP_deref_size, which Valgrind warns of.
 */
#define ENTRY_START VALUE_OF(RIP), DW_OP_const1s, 0xf0, DW_OP_and
.macro RETURN_ADDRESS_IN_TABLE beyond
	.cfi_escape DW_CFA_expression, RIP, 19, \
		ENTRY_START, DW_OP_plus_uconst, 2, DW_OP_deref, DW_OP_const1s, 32, DW_OP_shr, \
		ENTRY_START, DW_OP_plus, DW_OP_plus_uconst, 10 + \beyond
.endm

/*
 * libgcc tells frames apart by their CFA, so it needs one that the callee does not have, and a
 * rule of its own for rsp. libunwind 1.x cannot follow such a rule, and needs the true CFA.
 */
.macro FRAMELESS for_libunwind
.if \for_libunwind
	.cfi_escape DW_CFA_def_cfa_expression, 11, VALUE_OF(RSP), PUSHED, DW_OP_plus
.else
	.cfi_def_cfa %rsp, 8
	.cfi_escape DW_CFA_val_expression, RSP, 11, LITERAL(8), DW_OP_minus, PUSHED, DW_OP_plus
.endif
.endm

/* Spelled as bytes, so that the assembler has 131,072 fewer jumps to size. */
.macro JUMP to
	.byte 0xe9
	.long \to - . - 4
.endm

.macro THUNKS for_libunwind
	.cfi_startproc simple
	.cfi_personality 0x9b, pms_leaving_personality	/* a pointer, at a 32-bit offset */
	FRAMELESS \for_libunwind
	RETURN_ADDRESS_IN_TABLE 0
	.set .Li, 0
	.rept PMS_SITES
	call *-24(%rsp)			/* the `resume` of struct pms_regs */
	pushq .Lsites + 8 * .Li(%rip)
	JUMP .Lleave
	int3
	.set .Li, .Li + 1
	.endr
	.cfi_endproc
.endm

.macro RELAYS for_libunwind
	.cfi_startproc simple
	FRAMELESS \for_libunwind
	RETURN_ADDRESS_IN_TABLE 8
	.set .Li, 0
	.rept PMS_RELAYS
	call *-16(%rsp)
	jmp *.Lrelays + 16 * .Li(%rip)
	.fill 6, 1, 0xcc
	.set .Li, .Li + 1
	.endr
	.cfi_endproc
.endm

/* In one file with the thunks, so that the linker has none of their jumps to fix up. */
#include "arch/x86_64/usual.inc"
	.text
	.set .Lleave, pms_arch_leave

	.balign PMS_THUNK_SIZE
SYMBOL pms_arch_thunks
	THUNKS 0
	.size pms_arch_thunks, . - pms_arch_thunks
SYMBOL pms_arch_libunwind_thunks
	THUNKS 1
	.size pms_arch_libunwind_thunks, . - pms_arch_libunwind_thunks

SYMBOL pms_arch_relay_code
	RELAYS 0
	RELAYS 1
	.size pms_arch_relay_code, . - pms_arch_relay_code

/* These need no new code, so they work where a policy forbids making memory executable. */
SYMBOL pms_arch_got_stubs
	.cfi_startproc
	.cfi_escape DW_CFA_def_cfa_expression, 13, VALUE_OF(RSP), PUSHED, DW_OP_plus, \
		DW_OP_plus_uconst, 8
	.irp trampoline, pms_arch_enter_plain, pms_arch_enter_keyed
	.set .Li, 0
	.rept PMS_GOT_STUBS
	endbr64
	pushq .Lgot_probes + 8 * .Li(%rip)
	JUMP \trampoline
	int3
	.set .Li, .Li + 1
	.endr
	.endr
	.cfi_endproc
	.size pms_arch_got_stubs, . - pms_arch_got_stubs

	.balign 4096
SYMBOL pms_arch_trial_page
	.fill 4096, 1, 0xcc
	.size pms_arch_trial_page, 4096

#include "arch/tables.inc"
