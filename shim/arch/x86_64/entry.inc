/* The entry of a hooked call. usual.inc includes this, and has its conventions. */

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
	mov PMS_AT_CALL_ROW(%rsi), %rcx
	rdtsc
	shl $32, %rdx
	or %rdx, %rax
	mov %rax, PMS_AT_ROW_ENTERED(%rcx)
	add BIAS(0), %rax
	mov %rax, START(0)(%rsi)
	mov %rsi, THREAD(TOP)
	movq $0, THREAD(GUARD)
	GO_TO_THUNK
.endm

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
	lea pms_arch_thunks(%rip), %rsi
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
SYMBOL pms_x86_enter_through_c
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
	.size pms_x86_enter_through_c, . - pms_x86_enter_through_c
