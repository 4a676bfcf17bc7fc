/* Answers the tool's calls, on a thread that the tool has borrowed. See segment/remote.h. */
#include <link.h>
#include <time.h>

#include "life/output.h"
#include "life/signals.h"
#include "life/start.h"
#include "modules/callees.h"
#include "modules/edits.h"
#include "modules/loader.h"
#include "modules/orders.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "thread/slow_section.h"
#include "unwind/peek.h"
#include "unwind/sites.h"

#define VARIABLES_MAX 64
#define WAIT_STEP_NS 5000000
#define WAIT_STEPS 200
#define BLIND_WAIT_STEPS 10

/* The attach whose hooks are to go when its tool ends, if there is one. */
static struct attachment {
	uint64_t id;
	bool is_fresh;
} attachment;

static void undo(uint64_t id)
{
	if (id == attachment.id && attachment.is_fresh)
		pms_orders_unhook_all();
	else
		pms_orders_undo(id);
	if (id == attachment.id)
		attachment = (struct attachment){0};
}

static bool take_settings(const struct pms_remote_call *call)
{
	char *environment[VARIABLES_MAX + 1] = {0}, *next = strchr((char *)call->text, '\0') + 1;
	struct pms_request *request = (struct pms_request *)call->events;

	for (size_t i = 0; *next && i < VARIABLES_MAX; i++, next += strlen(next) + 1)
		environment[i] = next;
	request = pms_live_keep_request(request);
	if (!pms_start_attach(environment, &request->list, request->bundle))
		return false;
	pms_settings.writes_no_report = !call->keeps;
	if (call->keeps)
		pms_output_init();
	pms_setup_set_slower_than(0);
	pms_orders_renew();
	return true;
}

static bool hook(struct pms_remote_call *call)
{
	struct pms_options options = {.slower_than = call->slower_than,
				      .detail = call->detail,
				      .callgraph = call->callgraph};
	const struct pms_selectors *list =
		pms_orders_hook(call->id, (const char *)call->text, &options,
				call->verb == PMS_REMOTE_HOOK && !call->may_match_nothing);

	if (!list)
		return false;
	pms_header->control.progress = PMS_PROGRESS_MEASURING;
	if (pms_selectors_read_memory(list) || call->callgraph == PMS_CALLGRAPH_FULL)
		pms_peek_expect_faults();
	if (pms_selectors_have_callees(list) || call->callgraph == PMS_CALLGRAPH_FULL)
		pms_callees_enable();
	if (call->callgraph > pms_header->callgraph)
		pms_header->callgraph = call->callgraph;
	if (pms_start_is_attached())
		pms_signals_catch_own_faults();
	else
		pms_signals_review_all();
	return true;
}

static bool attach(struct pms_remote_call *call)
{
	/* A child that was forked during the attach has the order already. */
	if (attachment.id == call->id)
		return true;
	/* The tool has made sure that an earlier one which did not finish is dead. */
	if (attachment.id)
		undo(attachment.id);
	call->is_fresh = pms_start_is_attached() && !pms_orders_any();
	if (!call->is_fresh && call->only_if_fresh)
		return true;
	if (call->is_fresh && !take_settings(call))
		return false;
	if (!call->keeps)
		attachment = (struct attachment){call->id, call->is_fresh};
	/* Hooks that were there before are not buried under all the program's functions. */
	return (!call->is_fresh && !*(const char *)call->text) || hook(call);
}

static bool obey(struct pms_remote_call *call)
{
	const char *items = (const char *)call->text;

	switch (call->verb) {
	case PMS_REMOTE_HOOK:
		return hook(call);
	case PMS_REMOTE_ATTACH:
		return attach(call);
	case PMS_REMOTE_UNHOOK:
		call->count = *items ? pms_orders_unhook(items) : pms_orders_unhook_all();
		return call->count || !*items || call->may_match_nothing;
	case PMS_REMOTE_UNDO:
		undo(call->id);
		return true;
	default:
		return true;
	}
}

static bool can_obey(const struct pms_remote_call *call)
{
	if (!pms_header && pms_start_is_attached() && call->verb == PMS_REMOTE_ATTACH)
		return true;
	if (!pms_header && call->verb == PMS_REMOTE_UNDO)
		return false;
	if (!pms_header)
		pms_say("%s",
			pms_start_is_attached()
				? "an attach to it did not finish; run 'pmshim attach' again"
				: "the library is loaded but is not profiling it, as when PMSHIM_PROGRAM leaves it out; restart it without that");
	else if (pms_process.stopped || !pms_process_adopt())
		pms_say("it is ending, and has written its last report; read that report");
	else
		return true;
	return false;
}

/* False if the items matched functions, and every one was refused. */
static bool conclude(struct pms_remote_call *call)
{
	unsigned refused;

	call->count = pms_orders_conclude(call->id, &refused);
	return call->count || !refused;
}

/* The loader holds a lock during this callback that it also needs in order to unmap a module. */
static int work_in_callback(struct dl_phdr_info *info, size_t size, void *data)
{
	struct pms_remote_call *call = data;
	bool obeyed;

	(void)info;
	(void)size;
	if (pms_loader_is_busy())
		return 1;
	call->result = PMS_REMOTE_REFUSED;
	if (!can_obey(call))
		return 1;
	pms_patches_are_deferred = true;
	if (pms_header)
		pms_loader_catch_up(call->edited_ns);
	obeyed = obey(call);
	if (pms_header)
		pms_edits_list(call, pms_loader_patches(), pms_orders_any());
	if (obeyed && !call->edit_count && call->id && call->verb != PMS_REMOTE_UNDO)
		obeyed = conclude(call);
	pms_patches_are_deferred = false;
	call->result = obeyed ? PMS_REMOTE_DONE : PMS_REMOTE_REFUSED;
	return 1;
}

static void work(struct pms_remote_call *call)
{
	struct pms_text messages = PMS_TEXT(call->messages);

	if (!pms_lock_within(&pms_process.module_lock, 0))
		return;
	if (pms_process.module_lock.depth == 1) {
		pms_process_divert_messages(&messages);
		dl_iterate_phdr(work_in_callback, call);
		pms_process_divert_messages(NULL);
	}
	pms_unlock(&pms_process.module_lock);
}

static bool may_be_traced(int step)
{
	static const char label[] = "\nTracerPid:\t0\n";
	char status[512];

	/* A tracer outside this pid namespace shows as 0. */
	return step < BLIND_WAIT_STEPS ||
	       (pms_file_read("/proc/thread-self/status", status, sizeof(status)) > 0 &&
		!strstr(status, label));
}

/*
 * The tool takes the thread back from this wait, and can then restart the system call that the
 * thread was in. ppoll, unlike nanosleep, leaves the kernel's record of that call alone. If the
 * tool is late or has died, serve() returns into rt_sigreturn, which restores the registers.
 */
static void wait_for_tool(struct pms_remote_call *call)
{
	for (int step = 0; step < WAIT_STEPS && may_be_traced(step); step++) {
		pms_publish(&call->is_waiting, true);
		pms_sys(SYS_ppoll, 0, 0, &(struct timespec){.tv_nsec = WAIT_STEP_NS});
		pms_publish(&call->is_waiting, false);
	}
}

static void serve(struct pms_remote_call *call)
{
	struct pms_slow_section section;
	int saved_errno = errno;

	pms_slow_section_begin_muted(&section);
	work(call);
	errno = saved_errno;
	pms_slow_section_end(&section);
	wait_for_tool(call);
}

PMS_EXPORT struct pms_remote pmshim_remote = {
	.version = PMS_REMOTE_VERSION,
	.serve = serve,
	.serial = &pms_module_serial,
	.thunks = pms_arch_thunks,
	.sites = pms_sites,
};

/* This runs after the constructor in start.c, which has a priority. */
__attribute__((constructor)) static void announce_readiness(void)
{
	pms_publish(&pmshim_remote.is_ready, true);
}
