/* Entry and exit of a probe, and the banks of ready-made code. docs/design.md draws the flow. */
#include "arch/arch.h"
#include "arch/dwarf.h"
#include "arch/x86_64/asm.inc"
#include "arch/layout.h"

/* struct pms_regs */
#define THUNK 72
#define HOOK 80
#define SAVED 88

#define RSP 7
#define RIP 16

/* Eight bytes: 8 once a bank entry has pushed a word, which is from its tenth byte on; else 0. */
#define PUSHED VALUE_OF(RIP), LITERAL(15), DW_OP_and, LITERAL(10), DW_OP_ge, LITERAL(3), DW_OP_shl

/* Every scratch register: with -fipa-ra, callers keep values in any that the callee leaves alone. */
.macro FIRST_SCRATCH action
	\action %rdi, 0
	\action %rsi, 8
	\action %rax, 48
.endm

.macro OTHER_SCRATCH action
	\action %rdx, 16
	\action %rcx, 24
	\action %r8, 32
	\action %r9, 40
	\action %r10, 56
	\action %r11, 64
.endm

.macro EACH_SCRATCH action
	FIRST_SCRATCH \action
	OTHER_SCRATCH \action
.endm

.macro LOAD_THREAD
	mov pms_self@gottpoff(%rip), %rdi
	mov %fs:(%rdi), %rdi
.endm

.macro CALL_PROBE function
	OTHER_SCRATCH SAVE
	mov %rbp, THUNK(%rsp)
	mov %rsp, %rdx
	call \function
.endm

.macro SAVE reg, offset
	mov \reg, \offset(%rsp)
.endm

.macro RESTORE reg, offset
	mov \offset(%rsp), \reg
.endm

/* Each way in has a copy, so that the same instructions follow a reading in both. */
.macro GO_ON
	mov HOOK(%rsp), %rsi
	mov (%rsi), %rsi		/* hook->resume */
	mov %rsi, HOOK(%rsp)
	mov %rax, THUNK(%rsp)
	test %rax, %rax
	EACH_SCRATCH RESTORE
	jz 1f
	/* Drop the return address too. The three words stay safe from signals in the red zone. */
	add $SAVED + 8, %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *-24(%rsp)
1:	.cfi_def_cfa_offset SAVED + 8
	add $SAVED, %rsp
	.cfi_def_cfa_offset 8
	notrack jmp *-8(%rsp)
.endm

.macro GO_ON_UNMEASURED
	mov (%rsi), %rsi
	mov %rsi, HOOK(%rsp)
	FIRST_SCRATCH RESTORE
	add $SAVED, %rsp
	.cfi_def_cfa_offset 8
	notrack jmp *-8(%rsp)
.endm

/* On the stack: the hook, then the caller's return address. */
	.balign 64
SYMBOL pms_arch_enter
	.cfi_startproc
	.cfi_def_cfa_offset 16
	_CET_ENDBR
	sub $HOOK, %rsp
	.cfi_def_cfa_offset SAVED + 8
	FIRST_SCRATCH SAVE
	LOAD_THREAD
	mov HOOK(%rsp), %rsi
	movzbl PMS_AT_HOOK_MEASURED(%rsi), %eax
	test %al, PMS_AT_THREAD_TIMED(%rdi)
	jz .Lunmeasured
	.cfi_remember_state
	CALL_PROBE pms_probe_enter
SYMBOL pms_arch_after_enter
	GO_ON

/* Counting, and doing nothing, need only three registers. */
	.balign 16
.Lunmeasured:
	.cfi_restore_state
	mov pms_process(%rip), %rax
	add pms_live + PMS_AT_COMMANDS(%rip), %rax
	cmp PMS_AT_THREAD_EPOCH(%rdi), %rax
	jne .Lprobe
	mov PMS_AT_HOOK_SLOT(%rsi), %eax
	cmp PMS_AT_THREAD_SLOT_COUNT(%rdi), %eax
	jae 3f
	shl $3, %rax
	add PMS_AT_THREAD_SLOTS(%rdi), %rax
	mov (%rax), %rax
	test %rax, %rax
	jz .Lprobe
	addq $1, PMS_AT_ROW_CALLS(%rax)
	addq $1, PMS_AT_THREAD_PENDING(%rdi)
	GO_ON_UNMEASURED
3:	.cfi_def_cfa_offset SAVED + 8
	cmpb $0, PMS_AT_THREAD_STOPPED(%rdi)
	je .Lprobe
	cmpq $0, PMS_AT_HOOK_ACTION(%rsi)
	jne .Lprobe
	GO_ON_UNMEASURED
	.cfi_def_cfa_offset SAVED + 8
.Lprobe:
	CALL_PROBE pms_probe_count
SYMBOL pms_arch_after_count
	GO_ON
	.cfi_endproc
	.size pms_arch_enter, . - pms_arch_enter

/* On the stack: the caller's return address. */
	.balign 64
SYMBOL pms_arch_leave
	.cfi_startproc
	sub $SAVED, %rsp
	.cfi_def_cfa_offset SAVED + 8
	EACH_SCRATCH SAVE
	LOAD_THREAD
	mov %rsp, %rsi
	call pms_probe_leave
SYMBOL pms_arch_after_leave
	EACH_SCRATCH RESTORE
	add $SAVED, %rsp
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
	.size pms_arch_leave, . - pms_arch_leave

/*
 * An entry of a thunk or relay bank has no frame. Its return address is in a table, `beyond`
 * bytes past the word that its second instruction names, and the rule finds that from rip.
 */
.macro RETURN_ADDRESS_IN_TABLE beyond
	.cfi_escape DW_CFA_expression, RIP, 13, \
		VALUE_OF(RIP), DW_OP_const1s, 0xf0, DW_OP_and, DW_OP_plus_uconst, 6, \
		DW_OP_dup, DW_OP_deref_size, 4, DW_OP_plus, DW_OP_plus_uconst, 4 + \beyond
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
	FRAMELESS \for_libunwind
	RETURN_ADDRESS_IN_TABLE 0
	.set .Li, 0
	.rept PMS_SITES
	call *-16(%rsp)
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
	.set .Li, 0
	.rept PMS_GOT_STUBS
	endbr64
	pushq .Lgot_hooks + 8 * .Li(%rip)
	JUMP pms_arch_enter
	int3
	.set .Li, .Li + 1
	.endr
	.cfi_endproc
	.size pms_arch_got_stubs, . - pms_arch_got_stubs

	.balign 4096
SYMBOL pms_arch_trial_page
	.fill 4096, 1, 0xcc
	.size pms_arch_trial_page, 4096

#include "arch/tables.inc"
