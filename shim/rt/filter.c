#include "rt/filter.h"

#include <sys/prctl.h>

#include "rt/child.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define STATUS_SIZE (16 * PMS_KIB)

static uint64_t frozen;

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

uint64_t pms_filter_unseen(void)
{
	return pms_seccomp_is_used() ? frozen : pms_filter_present() ? count_filters() + 1 : 0;
}

void pms_filter_freeze(uint64_t unseen)
{
	frozen = unseen;
}

static bool survives_unseen(struct pms_filter_trial *trial)
{
	uint64_t filters = pms_filter_unseen(), verdict = pms_load(&trial->verdict);
	char nothing = 0;
	int error;

	/* If the filters can no longer be counted, as after chroot(), the last answer stands. */
	if (!filters || verdict >> 1 == filters || (verdict && filters == 1))
		return !filters || verdict & 1;
	error = pms_child_run(trial->attempt, &nothing, 1);
	if (!error || error == -EINTR)
		pms_publish(&trial->verdict, filters << 1 | !error);
	return !error;
}

bool pms_filter_survives(struct pms_filter_trial *trial)
{
	unsigned refusals;

	if (!survives_unseen(trial))
		return false;
	refusals = pms_seccomp_refusals();
	if (pms_seccomp_is_used() && !trial->can_do_without)
		trial->attempt(NULL);
	return pms_seccomp_refusals() == refusals;
}
