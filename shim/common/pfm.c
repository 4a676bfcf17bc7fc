#include "common/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <unistd.h>

#include "rt/child.h"

const char pms_pfm_wanted[] =
	"the process that looks names up in libpfm4 could not run; use a generic event name";
const char pms_pfm_unknown[] = "neither perf nor libpfm4 has this event on this CPU; take a name "
			       "from 'perf list', or a raw code such as r01c2";
static const char no_library[] =
	"libpfm.so.4 cannot be loaded; install the package libpfm4, or use a generic event name";

struct request {
	struct pms_event_list list;
	char **environment;
};

static const char *encode(__typeof__(pfm_get_os_event_encoding) *look_up, struct pms_event *event)
{
	struct perf_event_attr attr = {.size = sizeof(attr)};
	pfm_perf_encode_arg_t argument = {.attr = &attr, .size = sizeof(argument)};

	if (look_up(event->name, PFM_PLM3, PFM_OS_PERF_EVENT, &argument) != PFM_SUCCESS)
		return pms_pfm_unknown;
	event->code = (struct pms_event_code){
		.type = attr.type,
		.config = attr.config,
		.config1 = attr.config1,
		.config2 = attr.config2,
		.user = !attr.exclude_user,
		.kernel = !attr.exclude_kernel,
	};
	return NULL;
}

static void encode_in_child(void *data)
{
	__typeof__(pfm_get_os_event_encoding) *look_up = NULL;
	__typeof__(pfm_initialize) *initialize;
	struct request *request = data;
	void *library;

	/* The library starts before libc has set this. */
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
