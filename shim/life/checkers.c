#include "life/checkers.h"

#include <string.h>
#include <sys/mman.h>

#include "config/glob.h"
#include "config/template.h"
#include "counters/valgrind.h"
#include "rt/file.h"
#include "rt/stack.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "rt/valgrind.h"

#define SUPPRESS(kind) "{\npmshim\n" kind "\nobj:*/libpmshim.so*\n}\n"

/*
 * A probe looks at stack slots that a longjmp() may have abandoned, and reads whole words for a
 * key. Memcheck then takes all that depends on those for undefined, down to the report's text.
 * The thread checkers do not know the library's locks. Each rule matches only an error in the
 * library's own code.
 */
/* clang-format off */
static const char suppressions[] =
	SUPPRESS("Memcheck:Cond")
	SUPPRESS("Memcheck:Value8")
	SUPPRESS("Memcheck:Addr1")
	SUPPRESS("Memcheck:Addr2")
	SUPPRESS("Memcheck:Addr4")
	SUPPRESS("Memcheck:Addr8")
	SUPPRESS("Memcheck:Param\nwrite(buf)")
	SUPPRESS("Helgrind:Race")
	SUPPRESS("drd:ConflictingAccess");
/* clang-format on */

void __tsan_init(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

/*
 * ThreadSanitizer intercepts functions that the library calls. With clang, those crash until the
 * program's .preinit_array has called this, and the loader runs our constructor before even that.
 */
void pms_checkers_start_sanitizer(void)
{
	if (__tsan_init)
		__tsan_init();
}

void pms_checkers_tell_valgrind(char **environment)
{
	const char *preload = pms_environment_get(environment, "LD_PRELOAD", strlen("LD_PRELOAD"));
	char option[64], unused[2];
	int fd;

	if (pms_valgrind_counts || !pms_valgrind_ask(PMS_VALGRIND_IS_RUNNING, 0, 0))
		return;
	/* DRD takes a registered stack for the thread's own, and crashes when the thread ends. */
	if (preload && pms_glob_match("*/vgpreload_drd-*", preload))
		pms_stack_hide_from_valgrind();
	fd = (int)pms_sys(SYS_memfd_create, "suppressions", MFD_CLOEXEC);
	pms_format(option, sizeof(option), "--suppressions=/proc/self/fd/%d", fd);
	/* Valgrind ends the process if it cannot read the file. */
	if (fd >= 0 && pms_file_write(fd, suppressions, sizeof(suppressions) - 1) == 0 &&
	    pms_file_read(strchr(option, '/'), unused, sizeof(unused)) > 0)
		pms_valgrind_ask(PMS_VALGRIND_SET_OPTION, (uintptr_t)option, 0);
	pms_file_close(fd);
}
