/* Whether a call is still running, by the chain of frame records. Linux adds one for a signal. */
#include "arch/arch.h"
#include "rt/sys.h"

#define MOST_RECORDS 1024
#define LARGEST_FRAME (16 * PMS_KIB)

/* Between a probe and its thunk, x30 is the real return address. */
static bool is_return_of(const struct pms_open_call *call, uintptr_t link)
{
	return pms_within(link, call->thunk, PMS_THUNK_SIZE) || link == call->site;
}

static bool is_readable(uintptr_t record)
{
	return pms_sys_readable(record) && pms_sys_readable(record + sizeof(uintptr_t));
}

/* A function that has made a call has saved its return address somewhere in its frame. */
static bool link_is_saved(const struct pms_open_call *call)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0), at = call->frame;

	/* From another stack, there is no telling how far this one is in use. */
	if (!pms_within(here, call->stack_low, call->frame - call->stack_low))
		return true;
	while ((at -= sizeof(uintptr_t)) > here && call->frame - at < LARGEST_FRAME)
		if (is_return_of(call, pms_arch_plain_address(*(const uintptr_t *)at)))
			break;
	return at > here;
}

static bool is_in_the_chain(const struct pms_open_call *call)
{
	const struct pms_a64_record *record = __builtin_frame_address(0);
	/* The thread's stack is mapped from here up. The walk may begin on another stack. */
	uintptr_t mapped = call->frame, previous = (uintptr_t)record;

	for (int left = MOST_RECORDS; left; left--) {
		uintptr_t at = (uintptr_t)record;
		bool same_page = (previous ^ (at + sizeof(*record) - 1)) < 4096 && at >= previous;

		if (at >= call->frame && at < call->stack_high)
			return false;
		/* Code without frame pointers may have put anything in x29. */
		if (at % sizeof(uintptr_t) ||
		    !(same_page || pms_within(at, mapped, call->frame - mapped) || is_readable(at)))
			break;
		if (at >= call->stack_low && at < mapped)
			mapped = at;
		if (is_return_of(call, pms_arch_plain_address(record->link)))
			break;
		previous = at;
		record = record->next;
	}
	return true;
}

bool pms_arch_may_return(const struct pms_open_call *call)
{
	return call->keeps_frame_pointer ? is_in_the_chain(call) : link_is_saved(call);
}
