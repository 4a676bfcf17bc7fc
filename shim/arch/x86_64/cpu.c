/* The running CPU, and the C side of the assembly files. */
#include <cpuid.h>
#include <ucontext.h>

#include "arch/arch.h"

#define SA_RESTORER 0x04000000
/* x87, SSE, AVX and the three parts of AVX-512. Nothing that we call uses the AMX tiles. */
#define VECTOR_STATE 0xe7

extern PMS_HIDDEN const char pms_x86_sigreturn[], pms_x86_peek_return[];

/* 0 means fxsave. */
uint32_t pms_x86_xsave_mask;

void pms_arch_init(void)
{
	unsigned a, b, c, d;

	__cpuid(1, a, b, c, d);
	if (c & bit_OSXSAVE) {
		__asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
		pms_x86_xsave_mask = a & VECTOR_STATE;
	}
}

const char *pms_arch_thunk_problem(void)
{
	return NULL;
}

bool pms_arch_may_return(const struct pms_open_call *call)
{
	uintptr_t slot = *(const uintptr_t *)call->frame;

	/* Between a probe and its thunk, the slot holds the real return address. */
	return slot == call->thunk + PMS_ARCH_THUNK_RETURN || slot == call->site;
}

bool pms_arch_skip_peek(void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;

	if (regs[REG_RIP] != (greg_t)pms_arch_peek)
		return false;
	regs[REG_RIP] = (greg_t)pms_x86_peek_return;
	regs[REG_RDX] = 0;
	return true;
}

uintptr_t pms_arch_resolve_ifunc(uintptr_t resolver)
{
	return ((uintptr_t(*)(void))resolver)();
}

int pms_arch_code_protection(const uint8_t *properties, size_t size)
{
	(void)properties;
	(void)size;
	return 0;
}

void pms_arch_code_written(uintptr_t start, size_t size)
{
	__builtin___clear_cache((char *)start, (char *)start + size);
}

void pms_arch_complete_sigaction(struct pms_kernel_sigaction *action)
{
	action->flags |= SA_RESTORER;
	action->restorer = (uintptr_t)pms_x86_sigreturn;
}

uintptr_t pms_arch_interrupted_sp(const void *context)
{
	return ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RSP];
}
