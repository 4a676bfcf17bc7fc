#include "thread/state.h"

#include <sys/mman.h>

#include "rt/sys.h"

#define NEVER_READY .mode = {.entry_epoch = PMS_NO_EPOCH, .return_epoch = PMS_NO_EPOCH}

/* One mapping holds all of this, and then the stack of open calls. */
struct mapping {
	struct pms_thread hot;
	struct pms_thread_cold cold;
};

#define MAPPING_SIZE (sizeof(struct mapping) + PMS_CALLS_ROOM)

static struct pms_thread no_state_yet = {NEVER_READY};
struct pms_thread pms_thread_counting = {NEVER_READY};
struct pms_thread pms_thread_muted = {NEVER_READY};
PMS_TLS struct pms_thread *pms_self = &no_state_yet;

struct pms_thread *pms_thread_map(void)
{
	struct mapping *mapping = pms_sys_map(MAPPING_SIZE);
	struct pms_thread *thread;

	if (!mapping)
		return NULL;
	pms_sys(SYS_madvise, mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
	thread = &mapping->hot;
	thread->mode = no_state_yet.mode;
	thread->fork_generation = pms_process.fork_generation;
	thread->overhead.columns = 1;
	thread->cold = &mapping->cold;
	thread->cold->rows.pool = &thread->cold->pool;
	pms_calls_init(&thread->calls, mapping + 1);
	thread->cold->depth.size = PMS_CALLS_ROOM;
	thread->sampler.counted_countdown = INT32_MAX;
	pms_index_clear(&thread->index);
	return thread;
}

void pms_thread_unmap(struct pms_thread *thread)
{
	pms_pool_release(&thread->cold->pool);
	pms_sys_unmap(thread, MAPPING_SIZE);
}
