/* What a stack walk has to know where there are no unwind tables. */
#include <signal.h>
#include <ucontext.h>

#include "arch/aarch64/encoding.h"
#include "arch/arch.h"

/* mov x8, #SYS_rt_sigreturn; svc #0 */
bool pms_arch_is_signal_return(const uint64_t code[2])
{
	return code[0] == 0xd4000001d2801168;
}

struct pms_signal_frame pms_arch_signal_frame(uintptr_t sp)
{
	const mcontext_t *machine =
		(const mcontext_t *)(sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext));

	return (struct pms_signal_frame){.pc = (uintptr_t)&machine->pc,
					 .sp = (uintptr_t)&machine->sp,
					 .fp = (uintptr_t)&machine->regs[29],
					 .link = (uintptr_t)&machine->regs[30]};
}

uintptr_t *pms_arch_interrupted_pc(void *context)
{
	return (uintptr_t *)&((ucontext_t *)context)->uc_mcontext.pc;
}

bool pms_arch_follows_call(uintptr_t site, uintptr_t *callee)
{
	uint32_t word = a64_word((const uint8_t *)site - 4);

	*callee = A64_IS_BL(word) ? a64_target(word, site - 4) : 0;
	return pms_a64_flow(word) == PMS_FLOW_CALL;
}

uintptr_t pms_arch_patch_target(const uint8_t *code, size_t size)
{
	if (size < 4 || (uintptr_t)code % 4 || !A64_IS_B(a64_word(code)))
		return 0;
	return a64_target(a64_word(code), (uintptr_t)code);
}
