#define TINY(name, body)                                                                           \
	".globl " #name "; .type " #name ", @function; " #name ": " body "; .size " #name          \
	", . - " #name "\n"

__asm__(".pushsection .text\n" TINY(first, "mov %edi, %eax; ret")
		TINY(second, "mov %esi, %eax; ret")
			TINY(after, "xor %eax, %eax; ret") ".symver first, pick@OLD; .symver "
							   "second, pick@@NEW; .popsection");
