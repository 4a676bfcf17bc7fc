/* What a stack walk has to know where there are no unwind tables. */
#include <string.h>
#include <ucontext.h>

#include "arch/arch.h"

/* mov $SYS_rt_sigreturn, %rax; syscall */
bool pms_arch_is_signal_return(const uint64_t code[2])
{
	return code[0] == 0x0f0000000fc0c748 && (uint8_t)code[1] == 0x05;
}

struct pms_signal_frame pms_arch_signal_frame(uintptr_t sp)
{
	const greg_t *regs = (const greg_t *)(sp + offsetof(ucontext_t, uc_mcontext.gregs));

	return (struct pms_signal_frame){.pc = (uintptr_t)&regs[REG_RIP],
					 .sp = (uintptr_t)&regs[REG_RSP],
					 .fp = (uintptr_t)&regs[REG_RBP]};
}

uintptr_t *pms_arch_interrupted_pc(void *context)
{
	return (uintptr_t *)&((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}

/* The length of `call *operand` without its prefixes, or 0 if the code is something else. */
static unsigned indirect_call_length(const uint8_t *code, unsigned size)
{
	unsigned mode = code[1] >> 6, base = code[1] & 7;
	bool has_index = mode != 3 && base == 4;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
		return 0;
	if (has_index && size > 2)
		base = code[2] & 7;
	return 2 + has_index + (mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
}

bool pms_arch_follows_call(uintptr_t site, uintptr_t *callee)
{
	const uint8_t *end = (const uint8_t *)site;
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	*callee = end[-5] == 0xe8 ? site + distance : 0;
	for (unsigned size = 2; size < 8; size++)
		if (indirect_call_length(end - size, size) == size)
			return true;
	return *callee;
}

uintptr_t pms_arch_patch_target(const uint8_t *code, size_t size)
{
	int32_t distance;

	if (size < PMS_ARCH_PATCH_MAX || code[0] != 0xe9)
		return 0;
	memcpy(&distance, code + 1, sizeof(distance));
	return (uintptr_t)code + PMS_ARCH_PATCH_MAX + distance;
}
