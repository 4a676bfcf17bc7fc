#include "model/relay.h"

#include <pthread.h>
#include <sched.h>

/* Each holds one prepared item in memory. */
#define MOST_RUNNERS 4
#define ITEMS_FOR_A_RUNNER 8

struct race {
	const struct relay *relay;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t next, turn;
	bool failed;
};

static void take_turn(struct race *race, size_t index, void *prepared)
{
	pthread_mutex_lock(&race->lock);
	while (race->turn != index)
		pthread_cond_wait(&race->turn_changed, &race->lock);
	if (!race->failed && !race->relay->use(race->relay->context, index, prepared))
		pms_publish(&race->failed, true);
	race->turn++;
	pthread_cond_broadcast(&race->turn_changed);
	pthread_mutex_unlock(&race->lock);
}

static void *run(void *argument)
{
	struct race *race = argument;
	const struct relay *relay = race->relay;

	while (!pms_acquire(&race->failed)) {
		size_t index = __atomic_fetch_add(&race->next, 1, __ATOMIC_RELAXED);
		void *prepared;

		if (index >= relay->count)
			break;
		prepared = relay->prepare(relay->context, index);
		take_turn(race, index, prepared);
		relay->discard(prepared);
	}
	return NULL;
}

bool relay_run(const struct relay *relay)
{
	struct race race = {relay, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0,
			    false};
	size_t wanted = PMS_MIN(relay->count / ITEMS_FOR_A_RUNNER, MOST_RUNNERS), started = 0;
	pthread_t others[MOST_RUNNERS];
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		wanted = PMS_MIN(wanted, (size_t)CPU_COUNT(&cpus));
	while (started + 1 < wanted && pthread_create(&others[started], NULL, run, &race) == 0)
		started++;
	run(&race);
	while (started)
		pthread_join(others[--started], NULL);
	return !race.failed;
}
