/* Decoding with Zydis, for the planner and the relocator. Context: setup. */
#pragma once

#include <Zydis/Decoder.h>

#include "arch/arch.h"

/* Decodes without operands, which is faster. False if the bytes are not an instruction. */
bool pms_x86_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *decoded);
/* Fills in *insn for an instruction that runs at `address`. */
void pms_x86_describe(const ZydisDecodedInstruction *decoded, uint64_t address,
		      struct pms_insn *insn);
bool pms_x86_rip_relative(const ZydisDecodedInstruction *decoded);
