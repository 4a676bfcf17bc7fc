/* Zydis, as the x86-64 files share it. */
#pragma once

#include <Zydis/Decoder.h>

#include "arch/arch.h"

bool pms_x86_decode(const uint8_t *code, size_t size, ZydisDecodedInstruction *decoded);
void pms_x86_describe(const ZydisDecodedInstruction *decoded, uint64_t address,
		      struct pms_insn *insn);
bool pms_x86_rip_relative(const ZydisDecodedInstruction *decoded);
