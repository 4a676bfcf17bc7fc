#include "case.h"

int total = 1000;

FUNCTION(add_entry, "movabs $total, %rax; mov (%rax), %eax; add %edi, %eax; ret");
