/* Linked with calls.c, this has XRay's flight data recorder log every instrumented call. */
#include <err.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): its own headers are for C++ */
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *settings);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);
/* NOLINTEND(bugprone-reserved-identifier) */

int __real_main(int argc, char **argv); /* NOLINT(bugprone-reserved-identifier) */

enum { SELECTED = 0, PATCHED = 1, INITIALIZED = 2 };

int __wrap_main(int argc, char **argv) /* NOLINT(bugprone-reserved-identifier) */
{
	int status;

	if (__xray_log_select_mode("xray-fdr") != SELECTED ||
	    __xray_log_init_mode("xray-fdr", "func_duration_threshold_us=0") != INITIALIZED ||
	    __xray_patch() != PATCHED)
		errx(1, "XRay did not start");
	status = __real_main(argc, argv);
	__xray_log_finalize();
	__xray_log_flushLog();
	return status;
}
