/* The running CPU, and the C side of the assembly files. */
#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ifunc.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "arch/aarch64/vectors.h"
#include "arch/arch.h"

#define HAS_SME (1UL << 23) /* HWCAP2_SME */

extern PMS_HIDDEN uint32_t pms_a64_vectors;

/* Added to half of a thunk's return address, this gives its entry in pms_sites. */
uintptr_t pms_a64_site_base;

static __ifunc_arg_t features;

void pms_arch_init(void)
{
	features = (__ifunc_arg_t){._size = offsetof(__ifunc_arg_t, _hwcap2) +
					    sizeof(features._hwcap2),
				   ._hwcap = getauxval(AT_HWCAP),
				   ._hwcap2 = getauxval(AT_HWCAP2)};
	pms_a64_vectors = !!(features._hwcap & HWCAP_SVE) << PMS_A64_SVE_BIT |
			  !!(features._hwcap2 & HAS_SME) << PMS_A64_SME_BIT;
	pms_a64_site_base =
		(uintptr_t)pms_sites - ((uintptr_t)pms_arch_thunks + PMS_ARCH_THUNK_RETURN) / 2;
}

/* An unwind rule cannot ask the CPU, so the thunks' rule takes an address to be 48 bits. */
const char *pms_arch_thunk_problem(void)
{
	register uintptr_t link __asm__("x30") = 1UL << 47;

	__asm__("hint 7" : "+r"(link)); /* xpaclri */
	return link ? NULL
		    : "this kernel signs return addresses of under 48 bits, which could not be "
		      "unwound";
}

bool pms_arch_skip_peek(void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	if (machine->pc != (uintptr_t)pms_arch_peek)
		return false;
	machine->pc = machine->regs[30];
	machine->regs[1] = 0;
	return true;
}

uintptr_t pms_arch_resolve_ifunc(uintptr_t resolver)
{
	return ((uintptr_t(*)(uint64_t, const __ifunc_arg_t *))resolver)(
		features._hwcap | _IFUNC_ARG_HWCAP, &features);
}

int pms_arch_code_protection(const uint8_t *properties, size_t size)
{
	uint32_t property[3]; /* type, size, and the first word of the value */

	for (size_t at = 0; at + sizeof(property) <= size; at += 8 + pms_round_up(property[1], 8)) {
		memcpy(property, properties + at, sizeof(property));
		if (property[0] == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
		    property[2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI &&
		    features._hwcap2 & HWCAP2_BTI)
			return PROT_BTI;
	}
	return 0;
}

/* Cleans the data cache and invalidates the instruction cache, on every core. */
void pms_arch_code_written(uintptr_t start, size_t size)
{
	__builtin___clear_cache((char *)start, (char *)start + size);
}

/* Handlers return through the vDSO. */
void pms_arch_complete_sigaction(struct pms_kernel_sigaction *action)
{
	(void)action;
}

uintptr_t pms_arch_interrupted_sp(const void *context)
{
	return ((const ucontext_t *)context)->uc_mcontext.sp;
}
