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

/* Entry */

/* A stub has pushed the probe. This puts it in rsi, and sets the carry flag if it is to measure. */
.macro BEGIN_ENTRY name
	.balign 64
SYMBOL \name
	.cfi_def_cfa_offset 16
	_CET_ENDBR
	mov %rsi, 8 + SAVED_RSI
	pop %rsi
	.cfi_def_cfa_offset 8
	mov %rdi, SAVED_RDI
	mov %rax, SAVED_RAX
	LOAD_THREAD
	mov PMS_AT_PROBE_RESUME(%rsi), %rax
	mov %rax, SAVED_RESUME
	mov PMS_AT_PROBE_MEASURED_SLOT(%rsi), %eax
	cmp THREAD(TIMED_SLOTS), %eax
.endm

/* With `samples`, some calls go to probe/sampling.c. Without, two steps keep the length the same. */
.macro COUNT samples
	mov pms_process(%rip), %rax
	add pms_live + PMS_AT_COMMANDS(%rip), %rax
	cmp THREAD(ENTRY_EPOCH), %rax
	jne .Lcount_in_c
	mov PMS_AT_PROBE_SLOT(%rsi), %eax
	cmp THREAD(SLOT_COUNT), %eax
	jae .Lcount_with_no_row
	shl $3, %rax
	add THREAD(SLOTS), %rax
	mov (%rax), %rax
	test %rax, %rax
	jz .Lcount_with_no_row
.if \samples
	subl $1, THREAD(COUNTED_COUNTDOWN)
	js .Lcount_in_c
.else
	test %rax, %rax
	jz .Lcount_with_no_row
.endif
	addq $1, PMS_AT_ROW_CALLS(%rax)
	addq $1, THREAD(PENDING_CALLS)
	RESTORE_THREE
	notrack jmp *SAVED_RESUME
.endm

.macro TAKE_GUARD_FOR_ENTRY
	SAVE_TWO_MORE
	mov pms_process(%rip), %rcx
	add pms_live + PMS_AT_COMMANDS(%rip), %rcx
	xor THREAD(ENTRY_EPOCH), %rcx
	or THREAD(GUARD), %rcx
	jnz .Lenter_unready
	mov %rsp, THREAD(GUARD)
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

/* This drops the return address, which the thunk's call replaces. */
.macro GO_TO_THUNK
	RESTORE_FIVE
	add $8, %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *-8 + SAVED_NEXT
	.cfi_def_cfa_offset 8
.endm

/* A reader's first half. rsi is the prepared call. */
.macro START_READER count, checks
.if \count
	IF_OFF_PMU \checks, .Lstart_again
	.set .Lcolumn, 1
	.rept \count
	movq $0, IN_CHILDREN(.Lcolumn)(%rsi)
	READ_COUNTER .Lcolumn, %rax
	mov %rax, START(.Lcolumn)(%rsi)
	.set .Lcolumn, .Lcolumn + 1
	.endr
	IF_PAGES_CHANGED \count, .Lstart_again
.endif
	movq $0, IN_CHILDREN(0)(%rsi)
	READ_CLOCK %rax
	mov %rax, START(0)(%rsi)
	mov %rsi, THREAD(TOP)
	movq $0, THREAD(GUARD)
	GO_TO_THUNK
.endm

	.balign 64
	.cfi_startproc
	BEGIN_ENTRY pms_arch_enter_plain
	jae .Lcount
.Lmeasure_plain:
	TAKE_GUARD_FOR_ENTRY
	mov THREAD(SLOTS), %rcx
	mov (%rcx, %rax, 8), %rcx
.Lhave_row:					/* in rcx */
	test %rcx, %rcx
	jz .Lenter_slowly
	/* Is the frame on the top call's stack and not above it, with room for one more call? */
	mov THREAD(TOP), %rax
	cmp THREAD(WINDOW_LOW), %rsp
	jb .Lrecheck
	cmp PMS_AT_CALL_FRAME(%rax), %rsp
	ja .Lrecheck
	cmp THREAD(LIMIT), %rax
	je .Lrecheck
	/* rdx gathers the doubts. The first is whether the top call's return address is in place. */
	mov PMS_AT_CALL_FRAME(%rax), %rdx
	sub %rax, %rdx
	and THREAD(WINDOW_READABLE), %rdx
	mov (%rax, %rdx), %rdx
	xor (%rax), %rdx
	or THREAD(PENDING_CALLS), %rdx
	/* Filling in the call above the top does no harm, and frees two registers. */
	add THREAD(CALL_SIZE), %rax
	mov %rcx, PMS_AT_CALL_ROW(%rax)
	mov PMS_AT_ROW_NESTING(%rcx), %ecx
	or PMS_AT_PROBE_CALL_TRAITS(%rsi), %rcx
	mov %rcx, PMS_AT_CALL_TRAITS(%rax)
	/* Is the call site at its home? rcx becomes four times the index of that. */
	mov (%rsp), %ecx
	and $4 * (PMS_SITES - 1), %ecx
	lea pms_sites(%rip), %rsi
	mov (%rsi, %rcx, 2), %rsi
	xor (%rsp), %rsi
	jnz .Ltry_second_place
.Lhave_site:					/* if rsi is 0 */
	or %rsi, %rdx
	jnz .Lrecheck_prepared
	mov pms_thunks(%rip), %rsi
	lea (%rsi, %rcx, PMS_THUNK_SIZE / 4), %rcx
	mov %rcx, SAVED_NEXT
	add $PMS_X86_THUNK_RETURN, %rcx
	mov %rcx, (%rax)
	mov %rsp, PMS_AT_CALL_FRAME(%rax)
	/* rdx is 0. */
	mov %rdx, PMS_AT_CALL_CHILDREN(%rax)
	mov %rdx, PMS_AT_CALL_DESCENDANTS(%rax)
	mov PMS_AT_CALL_ROW(%rax), %rcx
	addl $1, PMS_AT_ROW_NESTING(%rcx)
	addq $1, PMS_AT_ROW_CALLS(%rcx)
	mov %rax, %rsi
.Lstart:
	cmpl $PMS_READER_CLOCK, THREAD(READER)
	jne .Lstart_other
.Lstart_clock:
	START_READER 0, 0
.Lstart_other:
	notrack jmp *THREAD(READER_START)

/* This charges its own cost, from the length that PMS_ARCH_SECOND_PLACE_PLAIN gives for it. */
.Ltry_second_place:
	mov THREAD(COLUMNS), %ecx
	shl $3, %ecx
1:	mov THREAD(COSTS), %rsi
	mov PMS_AT_COSTS_SECOND_PLACE - 8(%rsi, %rcx), %rsi
	mov %rsi, %rax
	sar $8, %rax
	add %sil, PMS_AT_THREAD_BIASES - 8(%rdi, %rcx, 2)	/* the fraction */
	sbb %rax, PMS_AT_THREAD_BIASES - 16(%rdi, %rcx, 2)
	sub $8, %ecx
	jnz 1b
	mov THREAD(TOP), %rax
	add THREAD(CALL_SIZE), %rax
	/* Four times pms_site_second(). */
	mov (%rsp), %rcx
	shr $16, %rcx
	or $2 * PMS_SITES, %ecx
	xor (%rsp), %ecx
	and $4 * (PMS_SITES - 1), %ecx
	lea pms_sites(%rip), %rsi
	mov (%rsi, %rcx, 2), %rsi
	xor (%rsp), %rsi
	jmp .Lhave_site
	.size pms_arch_enter_plain, . - pms_arch_enter_plain

	BEGIN_ENTRY pms_arch_enter_count
	jb .Lmeasure_plain
.Lcount:
	COUNT 0
.Lcount_with_no_row:
	cmpb $0, THREAD(STOPPED)
	je .Lcount_in_c
	cmpq $0, PMS_AT_PROBE_ACTION(%rsi)
	jne .Lcount_in_c
	RESTORE_THREE
	notrack jmp *SAVED_RESUME
	.size pms_arch_enter_count, . - pms_arch_enter_count

/* Counting comes first here, because the calls that PMSHIM_SAMPLE=auto drops are the most frequent. */
	BEGIN_ENTRY pms_arch_enter_keyed
	jb .Lmeasure_keyed
	COUNT 1
.Lmeasure_keyed:
	SAVE_FOR_KEYS
	TAKE_GUARD_FOR_ENTRY
	mov %rsp, %rdx
	CALL_FAST pms_fast_find_row
	mov %rax, %rcx
	mov SAVED_THREAD, %rdi
	mov SAVED_PROBE, %rsi
	cmp $PMS_ONLY_COUNTED, %rax
	jne .Lhave_row
.Lunmeasured:
	RESTORE_FIVE
	notrack jmp *SAVED_RESUME
	.size pms_arch_enter_keyed, . - pms_arch_enter_keyed

/* The entries that go through C. Each gets back a prepared call, or NULL. */
SYMBOL pms_x86_enter_unusually
.Lrecheck_prepared:
	mov PMS_AT_CALL_ROW(%rax), %rcx
	mov SAVED_PROBE, %rsi
.Lrecheck:
	mov %rbp, SAVED_RBP
	mov %rsp, %rdx
	CALL_FAST pms_fast_recheck
.Lstart_if_prepared:
	test %rax, %rax
	jz .Lunmeasured
	mov %rax, %rsi
	LOAD_THREAD
	mov (%rsi), %rax
	lea -PMS_X86_THUNK_RETURN(%rax), %rcx
	lea .Lmake_tail_call(%rip), %rdx
	cmp (%rsp), %rax
	cmove %rdx, %rcx
	mov %rcx, SAVED_NEXT
	jmp .Lstart

/* A tail call returns through its thunk already, so it takes its return address back. */
.Lmake_tail_call:
	.cfi_def_cfa_offset 0
	sub $8, %rsp
	.cfi_def_cfa_offset 8
	notrack jmp *SAVED_RESUME

.Lcount_in_c:
	SAVE_TWO_MORE
	SAVE_FOR_KEYS
	mov %rsp, %rdx
	CALL_FAST pms_fast_count
	jmp .Lstart_if_prepared

.Lenter_slowly:
	mov %rbp, SAVED_RBP
	mov %rsp, %rdx
	CALL_OUTSIDE pms_entry_measure
	jmp .Lstart_if_prepared

.Lenter_unready:
	mov %rbp, SAVED_RBP
	mov %rsp, %rdx
	CALL_OUTSIDE pms_entry_unready
	jmp .Lstart_if_prepared

.macro FIND_PREPARED_CALL
	LOAD_THREAD
	mov THREAD(TOP), %rsi
	add THREAD(CALL_SIZE), %rsi
.endm

.Lstart_again:
	CALL_FAST pms_fast_refresh_at_entry
	FIND_PREPARED_CALL
	test %al, %al
	jnz .Lstart
	jmp .Lstart_clock

.Lstart_general:
	CALL_OUTSIDE pms_entry_start
	test %rax, %rax
	jz 1f
	GO_TO_THUNK
1:	FIND_PREPARED_CALL
	jmp .Lstart
	.size pms_x86_enter_unusually, . - pms_x86_enter_unusually

/* Return */

/* \value holds a column's reading, and ends as the call's self cost. rcx is the call. */
.macro CREDIT_COLUMN column, value, parent, cell, lane
	sub START(\column)(%rcx), \value
	add \value, \parent + IN_CHILDREN(\column)(%rcx)
	add \value, \cell + 8(\lane)
	sub IN_CHILDREN(\column)(%rcx), \value
	add \value, \cell(\lane)
.endm

/* Adds to a field of the time lane, whose row is in rsi, and of the counters' lane, in rdx. */
.macro ADD_TO_LANES count, amount, field
	addq \amount, TIME_LANE + \field(%rsi)
.if \count
	addq \amount, \field(%rdx)
.endif
.endm

/*
 * A reader's second half. The last column is read into rax, the last but one into rsi if it is a
 * counter, and any before those into thread->reading.
 */
.macro STOP_READER count, checks
	READ_CLOCK %rax
.if \count
	.set .Lparent, -PMS_CALL_SIZE_CACHED
	mov %rax, READING(0)
	IF_OFF_PMU \checks, .Lstop_again
	.set .Lcolumn, 1
	.rept \count
	.if .Lcolumn == \count - 1
	READ_COUNTER .Lcolumn, %rsi
	.else
	READ_COUNTER .Lcolumn, %rax
	.endif
	.if .Lcolumn < \count - 1
	mov %rax, READING(.Lcolumn)
	.endif
	.set .Lcolumn, .Lcolumn + 1
	.endr
	IF_PAGES_CHANGED \count, .Lstop_again
.else
	.set .Lparent, -PMS_CALL_SIZE_CLOCK
.endif
	/* Is it the top call that returns, with no traits, and with nothing to be charged first? */
	mov THREAD(TOP), %rcx
	mov PMS_AT_CALL_FRAME(%rcx), %rdx
	xor %rsp, %rdx
	or PMS_AT_CALL_TRAITS(%rcx), %rdx
	or THREAD(PENDING_CALLS), %rdx
	jnz 1f
	mov pms_process + PMS_AT_PROCESS_ORPHANS(%rip), %rdx
	cmp THREAD(WINDOW_ORPHANS_SEEN), %rdx
	jne 1f

	addq $.Lparent, THREAD(TOP)
.if \count
	mov PMS_AT_CALL_ROW(%rcx), %rdx
	addl $1, PMS_AT_ROW_SEQUENCE(%rdx)
	add THREAD(HARDWARE_OFFSET), %rdx
	.set .Lcolumn, \count
	.rept \count
	.set .Lcell, PMS_AT_LANE_CELLS + 16 * (.Lcolumn - 1)
	.if .Lcolumn == \count - 1
	CREDIT_COLUMN .Lcolumn, %rsi, .Lparent, .Lcell, %rdx
	.else
	.if .Lcolumn < \count
	mov READING(.Lcolumn), %rax
	.endif
	CREDIT_COLUMN .Lcolumn, %rax, .Lparent, .Lcell, %rdx
	.endif
	.set .Lcolumn, .Lcolumn - 1
	.endr
	mov READING(0), %rax
	mov PMS_AT_CALL_ROW(%rcx), %rsi
.else
	mov PMS_AT_CALL_ROW(%rcx), %rsi
	addl $1, PMS_AT_ROW_SEQUENCE(%rsi)
.endif
	CREDIT_COLUMN 0, %rax, .Lparent, (TIME_LANE+PMS_AT_LANE_CELLS), %rsi
.if \count
	add %rax, PMS_AT_LANE_COVERED(%rdx)
.endif
	ADD_TO_LANES \count, $1, PMS_AT_LANE_MEASURED
	mov PMS_AT_CALL_CHILDREN(%rcx), %rax
	ADD_TO_LANES \count, %rax, PMS_AT_LANE_CHILDREN
	mov PMS_AT_CALL_DESCENDANTS(%rcx), %rax
	ADD_TO_LANES \count, %rax, PMS_AT_LANE_DESCENDANTS
	add $1, %rax
	add %rax, .Lparent + PMS_AT_CALL_DESCENDANTS(%rcx)
	addq $1, .Lparent + PMS_AT_CALL_CHILDREN(%rcx)
	movl $0, PMS_AT_ROW_NESTING(%rsi)
	addl $1, PMS_AT_ROW_SEQUENCE(%rsi)
	movq $0, THREAD(GUARD)
	RESTORE_FIVE
	ret

1:	mov %rax, READING(\count)
.if \count > 1
	mov %rsi, READING(\count - 1)
.endif
	mov %rsp, %rsi
	CALL_FAST *pms_fast_long_returns + 8 * \count(%rip)
	RESTORE_FIVE
	ret
.endm

/* A thunk has pushed the caller's return address. */
	.balign 64
SYMBOL pms_arch_leave
	mov %rdi, SAVED_RDI
	mov %rsi, SAVED_RSI
	mov %rax, SAVED_RAX
	LOAD_THREAD
	SAVE_TWO_MORE
	mov pms_process(%rip), %rax
	xor THREAD(RETURN_EPOCH), %rax
	or THREAD(GUARD), %rax
	jnz .Lleave_unready
	mov %rsp, THREAD(GUARD)
	cmpl $PMS_READER_CLOCK, THREAD(READER)
	jne .Lstop
.Lstop_clock:
	STOP_READER 0, 0
.Lstop:
	notrack jmp *THREAD(READER_STOP)

.Lleave_unready:
	mov %rsp, %rsi
	CALL_OUTSIDE pms_return_unready
	mov %rax, %rdi
	test %rax, %rax
	jnz .Lstop
.Lleft:
	RESTORE_FIVE
	ret

.Lstop_again:
	mov %rsp, %rsi
	CALL_FAST pms_fast_refresh_at_return
	LOAD_THREAD
	test %al, %al
	jnz .Lstop
	jmp .Lleft

.Lstop_general:
	mov %rsp, %rsi
	CALL_OUTSIDE pms_return_general
	RESTORE_FIVE
	ret
	.size pms_arch_leave, . - pms_arch_leave

SYMBOL pms_x86_cached_readers
	.irp checks, 0, 1
	.irp count, 1, 2, 3, 4
	.balign 32
.Lstart_\checks\count:
	START_READER \count, \checks
	.balign 32
.Lstop_\checks\count:
	STOP_READER \count, \checks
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
	.quad .Lstart_general, .Lstop_general
	.quad .Lstart_general, .Lstop_general
	.quad .Lstart_clock, .Lstop_clock
	.irp checks, 0, 1
	.irp count, 1, 2, 3, 4
	.quad .Lstart_\checks\count, .Lstop_\checks\count
	.endr
	.endr
