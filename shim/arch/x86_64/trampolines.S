/* The banks of ready-made code: thunks, relays and GOT stubs. docs/design.md draws the flow. */
#include "arch/arch.h"
#include "arch/dwarf.h"
#include "arch/frameless.inc"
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
.macro RULES bank, entries, beyond, false_cfa, personality
	RULES_FOR_LIBGCC \bank, RIP, \personality
	.byte DW_CFA_def_cfa, RSP, \false_cfa
	.byte DW_CFA_val_expression, RSP, 11, VALUE_OF(RSP), PUSHED, DW_OP_plus
	.byte DW_CFA_expression, RIP, 19
	.byte ENTRY_START, DW_OP_plus_uconst, 2, DW_OP_deref, DW_OP_const1s, 32, DW_OP_shr
	.byte ENTRY_START, DW_OP_plus, DW_OP_plus_uconst, 10 + \beyond
	RULES_FOR_OTHERS
	.byte DW_CFA_def_cfa_expression, 11, VALUE_OF(RSP), PUSHED, DW_OP_plus
	END_RULES \bank, (\entries*PMS_THUNK_SIZE)
.endm

/* Spelled as bytes, so that the assembler has 65,536 fewer jumps to size. */
.macro JUMP to
	.byte 0xe9
	.long \to - . - 4
.endm

/* In one file with the thunks, so that the linker has none of their jumps to fix up. */
#include "arch/x86_64/usual.inc"
	.text
	.set .Lleave, pms_arch_leave

	.balign PMS_THUNK_SIZE
SYMBOL pms_arch_thunks
	RULES pms_arch_thunks, PMS_SITES, 0, 8, pms_leaving_personality
	.set .Li, 0
	.rept PMS_SITES
	call *-24(%rsp)			/* the `resume` of struct pms_regs */
	pushq .Lsites + 8 * .Li(%rip)
	JUMP .Lleave
	int3
	.set .Li, .Li + 1
	.endr
	.size pms_arch_thunks, . - pms_arch_thunks

/* A relay may be a thunk's caller, so their false CFAs differ. */
SYMBOL pms_arch_relay_code
	RULES pms_arch_relay_code, PMS_RELAYS, 8, 4, pms_relay_personality
	.set .Li, 0
	.rept PMS_RELAYS
	call *-16(%rsp)
	jmp *.Lrelays + 16 * .Li(%rip)
	.fill 6, 1, 0xcc
	.set .Li, .Li + 1
	.endr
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

/* rax: the exception. rdx: the call site. */
SYMBOL pms_arch_landing_pad
	.cfi_startproc
	.cfi_undefined %rip
	endbr64
	push %rdx
	mov %rax, %rdi
	jmp pms_unwinders_resume
	.cfi_endproc
	.size pms_arch_landing_pad, . - pms_arch_landing_pad

/* After the rest of the text, because a trial splits the mapping here. */
	.section .trial, "ax", %progbits
	.balign 4096
SYMBOL pms_arch_trial_page
	.fill 4096, 1, 0xcc
	.size pms_arch_trial_page, 4096

#include "arch/tables.inc"
