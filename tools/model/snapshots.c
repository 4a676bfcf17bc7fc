#include "model/snapshots.h"

#include "tool.h"

static void take_back(struct profile *profile, const struct open_addition *addition)
{
	struct thread *thread =
		profile_thread(profile, profile->is_folded ? (struct thread){0} : addition->thread);
	struct open_time *time =
		&figures_rare(&thread_row(thread, addition->node)->figures)->open_time;

	time->self -= PMS_MIN(time->self, addition->time.self);
	time->total -= PMS_MIN(time->total, addition->time.total);
}

void snapshots_begin(struct profile *profile, const struct process *report)
{
	struct identity *identity = report->identity;

	if (report->started_ns <= identity->latest_start_ns)
		return;
	for (size_t i = 0; i < identity->addition_count; i++)
		take_back(profile, &identity->additions[i]);
	free(identity->additions);
	identity->additions = NULL;
	identity->addition_count = 0;
	identity->latest_start_ns = report->started_ns;
}

/* Every snapshot lists the threads that have exited too, so the one with the most has them all. */
static void count_threads(struct profile *profile, struct process *report, uint64_t count)
{
	struct process *first = report->first;

	add_count(&report->thread_count, count);
	if (report->thread_count <= first->all_thread_count)
		return;
	add_count(&profile->thread_count, report->thread_count - first->all_thread_count);
	first->all_thread_count = report->thread_count;
}

struct thread *snapshots_thread(struct profile *profile, struct process *report,
				struct thread model)
{
	struct known_thread wanted = {
		.tid = model.tid, .report = report, .name = model.name, .state = model.state};
	uint64_t count = model.count;
	struct thread *thread;

	if (report)
		count_threads(profile, report, count);
	else
		add_count(&profile->thread_count, count);
	model.process = wanted.process = report ? report->first : NULL;
	model.count = 0;
	/* Since an earlier snapshot, the thread may have exited or been renamed. */
	if (report && model.tid && !profile->is_folded) {
		const struct known_thread *known = TABLE_GET(profile->known_threads, wanted, tid);

		if (known->report != report) {
			model.name = known->name;
			model.state = known->state;
		}
	}
	thread = profile_thread(profile, model);
	if (report && thread->last_report && thread->last_report != report)
		thread->count = PMS_MAX(thread->count, count);
	else
		add_count(&thread->count, count);
	thread->last_report = report;
	return thread;
}

void snapshots_add_open_time(const struct process *report, const struct thread *thread,
			     struct row *row, struct open_time time)
{
	struct identity *identity = report ? report->identity : NULL;

	if (identity && report->started_ns < identity->latest_start_ns)
		return;
	if (identity) {
		LENGTHEN(identity->additions, identity->addition_count,
			 identity->addition_count + 1);
		identity->additions[identity->addition_count - 1] =
			(struct open_addition){{.process = thread->process,
						.tid = thread->tid,
						.name = thread->name,
						.state = thread->state},
					       row->node,
					       time};
	}
	figures_add_open_time(&row->figures, time);
}
