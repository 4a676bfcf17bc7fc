#include "model/open_time.h"

#include "tool.h"

struct open_addition {
	struct thread thread;
	const struct node *node;
	struct open_time time;
};

static struct latest_snapshot *latest_of(struct profile *profile, const struct process *process)
{
	struct latest_snapshot model = {.host = process->host,
					.rank = process->rank,
					.pid = process->pid,
					.origin_ns = process->origin_ns};

	return TABLE_GET(profile->latest_snapshots, model, origin_ns);
}

static struct open_time *open_time_in(struct profile *profile, const struct open_addition *addition)
{
	return &thread_row(profile_thread(profile, addition->thread), addition->node)
			->figures.open_time;
}

void open_time_begin(struct profile *profile, const struct process *process)
{
	struct latest_snapshot *latest = latest_of(profile, process);

	if (process->started_ns <= latest->started_ns)
		return;
	for (size_t i = 0; i < latest->count; i++) {
		struct open_time *time = open_time_in(profile, &latest->additions[i]);

		time->self -= PMS_MIN(time->self, latest->additions[i].time.self);
		time->total -= PMS_MIN(time->total, latest->additions[i].time.total);
	}
	free(latest->additions);
	latest->additions = NULL;
	latest->count = 0;
	latest->started_ns = process->started_ns;
}

void open_time_add(struct profile *profile, const struct thread *thread, const struct node *node,
		   struct open_time time)
{
	struct open_addition addition = {*thread, node, time};
	struct open_time *sum;

	if (thread->process) {
		struct latest_snapshot *latest = latest_of(profile, thread->process);

		if (thread->process->started_ns < latest->started_ns)
			return;
		LENGTHEN(latest->additions, latest->count, latest->count + 1);
		latest->additions[latest->count - 1] = addition;
	}
	sum = open_time_in(profile, &addition);
	add_count(&sum->self, time.self);
	add_count(&sum->total, time.total);
}
