#include "rt/filter.h"

#include <sys/prctl.h>

#include "rt/child.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define STATUS_SIZE (16 * PMS_KIB)

bool pms_filter_present(void)
{
	long mode = pms_sys(SYS_prctl, PR_GET_SECCOMP);

	return mode != 0 && mode != -EINVAL;
}

/* The number of this thread's seccomp filters; 0 before Linux 5.9, or without /proc. */
static uint64_t count_filters(void)
{
	static const char label[] = "\nSeccomp_filters:\t";
	char *status = pms_sys_map(STATUS_SIZE);
	uint64_t count = 0;
	const char *line;

	if (status && pms_file_read("/proc/thread-self/status", status, STATUS_SIZE) > 0 &&
	    (line = strstr(status, label)))
		pms_parse_number(line + sizeof(label) - 1, 10, &count);
	pms_sys_unmap(status, STATUS_SIZE);
	return count;
}

bool pms_filter_survives(struct pms_filter_trial *trial)
{
	uint64_t filters, verdict = pms_load(&trial->verdict);
	char nothing = 0;

	if (!pms_filter_present())
		return true;
	filters = count_filters() + 1;
	if (verdict >> 1 != filters) {
		verdict = filters << 1 | (pms_child_run(trial->attempt, &nothing, 1) == 0);
		pms_publish(&trial->verdict, verdict);
	}
	return verdict & 1;
}
