/* Which interval gets the calls in a process's last report. */
#include "model/timeline.h"

#include "check.h"

/* Adds a report of a process that began at time 0, and has made so many calls by `end_ns`. */
static void add_report(struct timeline *timeline, uint64_t end_ns, uint64_t calls, uint64_t when_ns)
{
	struct module module = {.name = "app", .path = "app", .build_id = ""};
	struct function function = {
		.name = "f", .symbol = "f", .module = "app", .address = "", .file = &module};
	struct process process = {.pid = 1, .duration_ns = end_ns, .sample = "1"};
	struct profile report = {0};
	struct thread *thread = profile_thread(
		&report, (struct thread){.process = profile_add_process(&report, process)});

	thread_row(thread, profile_node(&report, NULL, profile_callee(&report, &function, NULL)))
		->figures.calls = calls;
	timeline_add(timeline, &report, when_ns);
	profile_free(&report);
}

/* Intervals are 100 ns long, and the process makes a call in each nanosecond. */
static void check_rates(uint64_t end_ns, bool is_read_at_200, size_t expected_count)
{
	struct timeline timeline = {0};
	struct profile *intervals;

	timeline_add_interval(&timeline, 0, 100);
	add_report(&timeline, 100, 100, UINT64_MAX);
	timeline_add_interval(&timeline, 100, 200);
	if (is_read_at_200)
		add_report(&timeline, 200, 200, UINT64_MAX);
	timeline_add_interval(&timeline, 200, end_ns);
	add_report(&timeline, end_ns, end_ns, end_ns);
	intervals = timeline_finish(&timeline);
	CHECK(intervals->process_count == expected_count, "%zu", intervals->process_count);
	TABLE_EACH(intervals->threads, thread)
		CHECK(thread->rows && thread->rows->figures.calls == thread->process->duration_ns,
		      "from %lu", thread->process->started_ns);
	profile_delete(intervals);
}

int main(void)
{
	check_rates(203, true, 3);
	check_rates(203, false, 2);
	return failed_checks != 0;
}
