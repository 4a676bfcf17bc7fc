#include "events/pfm.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "rt/child.h"

const char pms_pfm_wanted[] =
	"the process that looks names up in libpfm4 could not run; use a generic event name";
const char pms_pfm_unknown[] =
	"neither perf nor libpfm4 has this event on this CPU; take a name from 'pmshim list events', or a raw code such as r01c2; a tracepoint needs a readable /sys/kernel/tracing";

#ifdef PMS_WITHOUT_LIBPFM
void pms_pfm_encode(struct pms_event_list *list, char **environment)
{
	(void)environment;
	for (unsigned i = 0; i < list->count; i++)
		if (list->events[i].problem == pms_pfm_wanted)
			list->events[i].problem = "perf has no such event, and " PMS_WITHOUT_LIBPFM;
}
#else
#include <perfmon/pfmlib_perf_event.h>

static const char no_library[] =
	"libpfm.so.4 cannot be loaded; install the package libpfm4, or use a generic event name";

struct request {
	struct pms_event_list list;
	char **environment;
};

/* libpfm4 4.13 silently encodes these events wrongly. `right` is the vendor's code. */
static uint64_t corrected(const char *full_name, uint64_t config)
{
	static const struct {
		const char *name;
		uint16_t wrong, right;
	} errata[] = {
		{"::TOPDOWN:SLOTS_P:", 0x0100, 0x01a4},
		{"::TOPDOWN:BACKEND_BOUND_SLOTS:", 0x0200, 0x02a4},
		{"::TOPDOWN:BAD_SPEC_SLOTS:", 0x0400, 0x04a4},
		{"::TOPDOWN:BR_MISPREDICT_SLOTS:", 0x0800, 0x08a4},
		{"::TOPDOWN:MEMORY_BOUND_SLOTS:", 0x1000, 0x10a4},
		{"spr::INST_RETIRED:ANY:", 0x01c0, 0x00c0},
	};

	for (size_t i = 0; full_name && i < PMS_COUNT(errata); i++)
		if (strstr(full_name, errata[i].name) && (uint16_t)config == errata[i].wrong)
			return config ^ errata[i].wrong ^ errata[i].right;
	return config;
}

static const char *encode(__typeof__(pfm_get_os_event_encoding) *look_up, struct pms_event *event)
{
	struct perf_event_attr attr = {.size = sizeof(attr)};
	char *full_name = NULL; /* never freed: the child exits */
	pfm_perf_encode_arg_t argument = {
		.attr = &attr, .fstr = &full_name, .size = sizeof(argument)};
	struct pms_event_code *code = &event->code;

	if (look_up(event->spelling, PFM_PLM3, PFM_OS_PERF_EVENT, &argument) != PFM_SUCCESS)
		return pms_pfm_unknown;
	code->type = attr.type;
	code->config = corrected(full_name, attr.config);
	code->config1 = attr.config1;
	code->config2 = attr.config2;
	if (!code->user && !code->kernel && (attr.exclude_user || !attr.exclude_kernel)) {
		code->user = !attr.exclude_user;
		code->kernel = !attr.exclude_kernel;
	}
	return NULL;
}

static void encode_in_child(void *data)
{
	__typeof__(pfm_get_os_event_encoding) *look_up = NULL;
	__typeof__(pfm_initialize) *initialize;
	struct request *request = data;
	void *library;

	/* pmshim's constructor runs before libc has set `environ`, and libpfm4 calls getenv(). */
	environ = request->environment;
	library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);
	initialize = library ? dlsym(library, "pfm_initialize") : NULL;
	if (initialize && initialize() == PFM_SUCCESS)
		look_up = dlsym(library, "pfm_get_os_event_encoding");

	for (unsigned i = 0; i < request->list.count; i++) {
		struct pms_event *event = &request->list.events[i];

		if (event->problem == pms_pfm_wanted)
			event->problem = look_up ? encode(look_up, event) : no_library;
	}
}

void pms_pfm_encode(struct pms_event_list *list, char **environment)
{
	for (unsigned i = 0; i < list->count; i++) {
		if (list->events[i].problem == pms_pfm_wanted) {
			struct request request = {*list, environment};

			pms_child_run(encode_in_child, &request, sizeof(request));
			*list = request.list;
			return;
		}
	}
}
#endif
