/* Gets along with the error checkers that may share the process: ThreadSanitizer and Valgrind. */
#pragma once

/* Context: setup, before the first call to libc, and with the program's own signal mask. */
void pms_checkers_start_sanitizer(void);
/* Context: setup. Under Valgrind, keeps the library's own code out of the errors that it lists. */
void pms_checkers_tell_valgrind(char **environment);
