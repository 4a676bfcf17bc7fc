#include "export/exporters.h"

extern const struct exporter html_exporter, pprof_exporter, callgrind_exporter, folded_exporter,
	prometheus_exporter, chrome_trace_exporter;

/* In the order of --help. */
static const struct exporter *const exporters[] = {
	&html_exporter,	  &pprof_exporter,	&callgrind_exporter,
	&folded_exporter, &prometheus_exporter, &chrome_trace_exporter,
};

const struct exporter *exporter_at(size_t index)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): it is an array of pointers. */
	return index < PMS_COUNT(exporters) ? exporters[index] : NULL;
}
