/* Tells the program's instructions from those that pmshim has put in its process. */
#pragma once

#include <pub_tool_basics.h>

/* What one instruction stands for in the program as it was built. */
struct weight {
	UChar instructions, branches;
};

void own_code_add_library(Addr start, SizeT size);
void own_code_add_stubs(Addr start, SizeT size);
void own_code_add_moved(Addr copy, const UChar *original);
/* Forgets the stubs that begin in this range. */
void own_code_forget(Addr start, SizeT size);

Bool own_code_is_library(Addr address);
struct weight own_code_weigh(Addr address, UInt length);
