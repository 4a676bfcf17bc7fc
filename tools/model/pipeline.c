#include "model/pipeline.h"

#include <pthread.h>
#include <sched.h>

/* Each worker holds one prepared item in memory. */
#define WORKERS_MAX 4
#define ITEMS_PER_WORKER 8

struct progress {
	const struct pipeline *pipeline;
	pthread_mutex_t lock;
	pthread_cond_t item_used;
	size_t next_to_prepare, next_to_use;
	bool failed;
};

static void use_in_order(struct progress *progress, size_t index, void *prepared)
{
	pthread_mutex_lock(&progress->lock);
	while (progress->next_to_use != index)
		pthread_cond_wait(&progress->item_used, &progress->lock);
	if (!progress->failed &&
	    !progress->pipeline->use(progress->pipeline->context, index, prepared))
		pms_publish(&progress->failed, true);
	progress->next_to_use++;
	pthread_cond_broadcast(&progress->item_used);
	pthread_mutex_unlock(&progress->lock);
}

static void *run(void *argument)
{
	struct progress *progress = argument;
	const struct pipeline *pipeline = progress->pipeline;

	while (!pms_acquire(&progress->failed)) {
		size_t index = __atomic_fetch_add(&progress->next_to_prepare, 1, __ATOMIC_RELAXED);
		void *prepared;

		if (index >= pipeline->count)
			break;
		prepared = pipeline->prepare(pipeline->context, index);
		use_in_order(progress, index, prepared);
		pipeline->discard(prepared);
	}
	return NULL;
}

bool pipeline_run(const struct pipeline *pipeline)
{
	struct progress progress = {
		pipeline, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0, false};
	size_t wanted = PMS_MIN(pipeline->count / ITEMS_PER_WORKER, WORKERS_MAX), started = 0;
	pthread_t others[WORKERS_MAX];
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		wanted = PMS_MIN(wanted, (size_t)CPU_COUNT(&cpus));
	while (started + 1 < wanted && pthread_create(&others[started], NULL, run, &progress) == 0)
		started++;
	run(&progress);
	while (started)
		pthread_join(others[--started], NULL);
	return !progress.failed;
}
