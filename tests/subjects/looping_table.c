/* Spends its time in a function whose unwind table has an expression that never ends. */
__attribute__((noinline)) static void spin(void)
{
	/* DW_CFA_def_cfa_expression, of three bytes: DW_OP_skip -3. */
	__asm__(".cfi_remember_state; .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
	for (volatile long turn = 0; turn < 100000000; turn++)
		;
	__asm__(".cfi_restore_state");
}

int main(void)
{
	spin();
	return 0;
}
