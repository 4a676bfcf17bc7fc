/* The return of a measured call. usual.inc includes this, and has its conventions. */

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

.macro RETURN_IN_C count, table
	mov %rax, READING(\count)
.if \count > 1
	mov %rsi, READING(\count - 1)
.endif
	mov %rsp, %rsi
	CALL_FAST *\table + 8 * \count(%rip)
	RESTORE_FIVE
	ret
.endm

/*
 * A reader's second half. The last column is read into rax, the last but one into rsi if it is a
 * counter, and any before those into thread->reading.
 */
.macro STOP_READER count, checks, keeps_log=0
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
.if \keeps_log
	RETURN_IN_C \count, pms_fast_logged_returns
	.exitm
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
	subq $-1, .Lparent + PMS_AT_CALL_CHILDREN(%rcx)	/* adds 1, and sets the carry flag */
	adc %rax, .Lparent + PMS_AT_CALL_DESCENDANTS(%rcx)
	movl $0, PMS_AT_ROW_NESTING(%rsi)
	addl $1, PMS_AT_ROW_SEQUENCE(%rsi)
	movq $0, THREAD(GUARD)
	RESTORE_FIVE
	ret

1:	RETURN_IN_C \count, pms_fast_long_returns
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
	cmpl $PMS_READER_CLOCK, THREAD(READER_STOP_KIND)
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
