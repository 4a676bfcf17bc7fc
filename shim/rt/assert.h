/* Checks of the library's invariants, which `configure --enable-assertions` turns on. */
#pragma once

#include "rt/base.h"

/* Context: any. Writes the message to stderr, then traps. None of the program's handlers runs. */
__attribute__((noreturn, cold)) void pms_assert_fail(const char *message, size_t length);

#define PMS_ASSERT_QUOTE(text) #text
#define PMS_ASSERT_MESSAGE(line, condition)                                                        \
	"pmshim: assertion failed: " __FILE__ ":" PMS_ASSERT_QUOTE(line) ": " condition "\n"

/* Context: any. In a build without assertions, the condition is compiled but never evaluated. */
#ifdef PMS_ASSERTIONS
#define pms_assert(condition)                                                                      \
	(pms_likely(condition)                                                                     \
		 ? (void)0                                                                         \
		 : pms_assert_fail(PMS_ASSERT_MESSAGE(__LINE__, #condition),                       \
				   sizeof(PMS_ASSERT_MESSAGE(__LINE__, #condition)) - 1))
#else
#define pms_assert(condition) ((void)(0 && (condition)))
#endif
