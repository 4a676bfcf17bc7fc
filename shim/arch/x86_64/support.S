/* The parts of arch.h that C cannot express, apart from the trampolines. */
#include <asm/unistd.h>

#include "arch/x86_64/asm.inc"

#define XSAVE_AREA 4096
#define XSAVE_HEADER 512

/* void pms_arch_call_on_stack(work, data, top) */
SYMBOL pms_arch_call_on_stack
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub $XSAVE_AREA, %rdx
	and $-64, %rdx
	mov %rdx, %rsp
	mov pms_x86_xsave_mask(%rip), %eax
	xor %edx, %edx
	test %eax, %eax
	jz 1f
	/* xrstor faults on stray bits in the header, most of which xsave does not write. */
	.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
	mov %rdx, XSAVE_HEADER + \offset(%rsp)
	.endr
	xsave64 (%rsp)
	jmp 2f
1:	fxsave64 (%rsp)
2:	mov %rdi, %rax
	mov %rsi, %rdi
	call *%rax
	mov pms_x86_xsave_mask(%rip), %eax
	xor %edx, %edx
	test %eax, %eax
	jz 3f
	xrstor64 (%rsp)
	jmp 4f
3:	fxrstor64 (%rsp)
4:	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size pms_arch_call_on_stack, . - pms_arch_call_on_stack

/* Unwinders know a signal frame by exactly these instructions, when nothing describes them. */
	nop
SYMBOL pms_x86_sigreturn
	movq $__NR_rt_sigreturn, %rax
	syscall
	.size pms_x86_sigreturn, . - pms_x86_sigreturn

/* struct pms_peeked pms_arch_peek(address) */
SYMBOL pms_arch_peek
	.cfi_startproc
	mov (%rdi), %rax
	mov $1, %edx
SYMBOL pms_x86_peek_return
	ret
	.cfi_endproc
	.size pms_arch_peek, . - pms_arch_peek
