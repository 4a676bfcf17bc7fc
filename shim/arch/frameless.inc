/*
 * The unwind entry of a bank whose code has no frame, so that its CFA is that of its callee.
 *
 * libgcc tells frames apart by their CFA, and aborts a throw if two share one. It needs a false CFA,
 * and a rule of its own for the stack pointer. libunwind 1.x ignores such a rule, and
 * needs the true CFA. One process may use several of these, so one entry has to serve them all.
 *
 * The CIE does that. It has the rules for libgcc, then advances the location by 4 GiB, and
 * then corrects the CFA. libgcc and gdb stop at the advance, since it takes them past the program
 * counter. The others run a CIE to its end, and start the FDE's location afresh. No assembler
 * directive advances within a CIE, so the entry is spelled out:
 *
 *	RULES_FOR_LIBGCC bank, return_column, personality
 *	.byte ...
 *	RULES_FOR_OTHERS
 *	.byte ...
 *	END_RULES bank, size
 */

/* `personality` is a variable that points to the routine. */
.macro RULES_FOR_LIBGCC bank, return_column, personality
	.pushsection .eh_frame, "a", %progbits
	.balign 8
.Lcie_\bank:
	.long .Lfde_\bank - .Lcie_\bank - 4
	.long 0				/* it is a CIE */
	.byte 1				/* version */
	.asciz "zPR"
	.uleb128 2			/* code alignment */
	.sleb128 -8			/* data alignment */
	.byte \return_column
	.uleb128 6			/* size of the augmentation data */
	.byte DW_EH_PE_indirect | DW_EH_PE_pcrel | DW_EH_PE_sdata4
	.long \personality - .
	.byte DW_EH_PE_pcrel | DW_EH_PE_sdata4
.endm

.macro RULES_FOR_OTHERS
	.byte DW_CFA_advance_loc4
	.long 0x80000000
.endm

.macro END_RULES bank, size
	.balign 8, DW_CFA_nop
.Lfde_\bank:
	.long .Lend_\bank - .Lfde_\bank - 4
	.long . - .Lcie_\bank
	.long \bank - .
	.long \size
	.uleb128 0			/* no augmentation data */
	.balign 8, DW_CFA_nop
.Lend_\bank:
	.popsection
.endm
