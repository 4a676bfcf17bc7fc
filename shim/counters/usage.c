#include "counters/usage.h"

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <time.h>

#include "rt/sys.h"

enum pms_usage_kind pms_usage_kind_of(const struct pms_event_code *code)
{
	static const uint8_t kinds[] = {
		[PERF_COUNT_SW_CPU_CLOCK] = PMS_USAGE_CPU_TIME,
		[PERF_COUNT_SW_TASK_CLOCK] = PMS_USAGE_CPU_TIME,
		[PERF_COUNT_SW_PAGE_FAULTS] = PMS_USAGE_FAULTS,
		[PERF_COUNT_SW_CONTEXT_SWITCHES] = PMS_USAGE_SWITCHES,
		[PERF_COUNT_SW_PAGE_FAULTS_MIN] = PMS_USAGE_MINOR_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = PMS_USAGE_MAJOR_FAULTS,
	};

	if (code->type != PERF_TYPE_SOFTWARE || code->config >= PMS_COUNT(kinds) ||
	    (!code->user && code->config != PERF_COUNT_SW_CONTEXT_SWITCHES))
		return PMS_USAGE_NONE;
	return kinds[code->config];
}

bool pms_usage_read(const uint8_t *kinds, unsigned count, uint64_t *values)
{
	struct rusage usage;

	if (pms_sys(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return false;
	for (unsigned i = 0; i < count; i++) {
		/* NOLINTBEGIN(clang-analyzer-core.*): the system call has filled it in. */
		if (kinds[i] == PMS_USAGE_CPU_TIME) /* getrusage is only as fine as a tick */
			values[i] = pms_sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		else if (kinds[i] == PMS_USAGE_SWITCHES)
			values[i] = usage.ru_nvcsw + usage.ru_nivcsw;
		else
			values[i] = (kinds[i] == PMS_USAGE_MAJOR_FAULTS ? 0 : usage.ru_minflt) +
				    (kinds[i] == PMS_USAGE_MINOR_FAULTS ? 0 : usage.ru_majflt);
		if (kinds[i] == PMS_USAGE_CPU_TIME && !values[i])
			return false;
		/* NOLINTEND(clang-analyzer-core.*) */
	}
	return true;
}
