#include "explore/explore.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "arch/arch.h"
#include "config/template.h"
#include "explore/result.h"
#include "explore/steering.h"
#include "explore/subject.h"
#include "explore/waiting.h"
#include "model/loader.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "tool.h"

#define PATHS_MAX 16000
/* The turns are uneven, so that the looks at waiting threads keep step with no timer of theirs. */
#define SHORTEST_TURN_NS 10000000
#define TURN_SPREAD_NS 20000000
#define QUICK_TURN_NS 1500000
#define COMMAND_LINE_MAX 4096

struct explorer {
	struct exploration *exploration;
	struct profile *profile;
	struct subject subject;
	struct sampler *sampler;
	struct code code;
	struct tasks tasks;
	struct paths paths;
	struct steering steering;
	struct call_stack stack;
	char command_line[COMMAND_LINE_MAX]; /* of a running process */
	long command_length;
	uint64_t started_ns;
};

static uint64_t now(void)
{
	return pms_sys_clock_ns(CLOCK_MONOTONIC);
}

static void take_sample(struct explorer *explorer, const struct perf_record *record)
{
	struct live_thread *thread =
		tasks_thread(&explorer->tasks, record->pid, record->tid, record->time);
	struct stack_copy copy = {record->registers, record->data, record->size, record->time,
				  steering_was_changing(thread->process, record->time)};
	struct sampling *sampling = &explorer->profile->sampling;
	struct space *space = &thread->process->space;
	struct call_stack *stack = &explorer->stack;

	/* The record of a mapping may have been lost, and mremap makes none. */
	if (!space_find(space, copy.registers.values[REGISTER_IP]) && record->time > space->read_ns)
		space_read(space);
	unwind_stack(&thread->process->unwinder, space, &copy, stack);
	sampling->user_ns += explorer->exploration->period_ns;
	if (stack->is_in_pmshim) {
		sampling->in_pmshim++;
		if (!copy.may_be_borrowed)
			thread->process->probe_ns += explorer->exploration->period_ns;
	} else if (!stack->count) {
		sampling->lost++;
	} else {
		sampling->in_hooked_calls += stack->is_in_hooked_call;
		paths_add(&explorer->paths, tasks_thread_entry(&explorer->tasks, thread), stack);
		steering_add_sample(&explorer->steering, thread->process, stack);
	}
}

static void take_records(struct explorer *explorer)
{
	for (struct perf_record *record = sampler_take(explorer->sampler), *next; record;
	     record = next) {
		next = record->next;
		if (record->kind == RECORD_SAMPLE)
			take_sample(explorer, record);
		else
			tasks_apply(&explorer->tasks, record);
		free(record);
	}
}

static void follow(struct explorer *explorer)
{
	uint64_t duration = explorer->exploration->duration_ns, random = explorer->started_ns;
	bool is_quick = false;

	for (uint64_t elapsed = 0; !duration || elapsed < duration;
	     elapsed = now() - explorer->started_ns) {
		uint64_t turn = is_quick ? QUICK_TURN_NS
					 : SHORTEST_TURN_NS + pms_hash(random) % TURN_SPREAD_NS;

		random = pms_random_after(random);
		if (!subject_wait(&explorer->subject,
				  duration ? PMS_MIN(turn, duration - elapsed) : turn))
			return;
		/* New hooks are watched closely: reading a module's symbols could take too long. */
		if (!is_quick) {
			take_records(explorer);
			waiting_poll(&explorer->tasks, explorer->profile);
		}
		if (!explorer->subject.command && !explorer->tasks.threads)
			return;
		is_quick = steering_turn(&explorer->steering);
	}
}

static void add_word(struct profile *profile, const char *word)
{
	profile->command = lengthen(profile->command, &profile->command_count,
				    profile->command_count + 1, sizeof(word));
	profile->command[profile->command_count - 1] = valid_text(profile, word);
}

static void read_command_line(struct explorer *explorer)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cmdline", explorer->subject.pid);
	if (!explorer->subject.command)
		explorer->command_length =
			pms_file_read(path, explorer->command_line, COMMAND_LINE_MAX);
}

/* It replaces the command of any hooked process. */
static void set_command(struct explorer *explorer)
{
	const char *line = explorer->command_line;

	explorer->profile->command_count = 0;
	for (char **word = explorer->subject.command; word && *word; word++)
		add_word(explorer->profile, *word);
	for (const char *word = line; word < line + explorer->command_length;
	     word += strlen(word) + 1)
		add_word(explorer->profile, word);
}

static struct process describe_run(const struct explorer *explorer)
{
	struct profile *profile = explorer->profile;
	const char *rank = pms_environment_rank(environ);
	struct process model = {0};
	struct utsname names;
	char text[128];

	uname(&names);
	model.host = valid_text(profile, names.nodename);
	model.kernel = valid_text(profile, names.release);
	model.arch = profile_text(profile, PMS_ARCH_NAME);
	pms_arch_cpu_name(text, sizeof(text));
	model.cpu = valid_text(profile, text);
	snprintf(text, sizeof(text), "%lu:%d:", pms_sys_clock_ns(CLOCK_REALTIME), getpid());
	model.run = profile_text(profile, text);
	model.rank = valid_text(profile, rank ? rank : "");
	model.ending = profile_text(profile, explorer->subject.command ? "exit" : "snapshot");
	model.bundle = valid_text(profile, explorer->exploration->bundle);
	model.symbols = profile_text(profile, "");
	model.sample = profile_text(profile, "auto");
	model.callgraph = profile_text(profile, "off");
	return model;
}

static void conclude(struct explorer *explorer, uint64_t ended_ns)
{
	struct exploration *exploration = explorer->exploration;
	struct profile *profile = explorer->profile;
	struct tasks *tasks = &explorer->tasks;
	struct process_entry whole = {
		.pid = tasks->first_pid, .started_ns = explorer->started_ns, .ended_ns = ended_ns};

	steering_finish(&explorer->steering);
	set_command(explorer);
	tasks_end_all(tasks, ended_ns);
	whole.program = tasks->first_program ? tasks->first_program->name : "unknown";
	/* A report needs a process, even if none was sampled. */
	if (!tasks->process_entries)
		TABLE_GET(tasks->process_entries, whole, program);
	result_finish(profile, tasks, &explorer->paths, describe_run(explorer));
	profile->sampling.cpu_ns = sampler_cpu_ns(explorer->sampler);
	profile->sampling.lost += sampler_lost(explorer->sampler);
	exploration->pid = tasks->first_pid;
	exploration->program = valid_text(profile, whole.program);
}

static bool run(struct explorer *explorer)
{
	uint64_t ended_ns;

	explorer->started_ns = now();
	if (!subject_begin(&explorer->subject, explorer->sampler, &explorer->tasks))
		return false;
	/* A closed stderr must not replace the command's exit status with SIGPIPE. */
	signal(SIGPIPE, SIG_IGN);
	sampler_start(explorer->sampler);
	/* The process that was named comes first in the report, even if only its children work. */
	if (explorer->tasks.processes)
		tasks_process_entry(&explorer->tasks, explorer->tasks.processes);
	result_begin(explorer->profile, explorer->exploration->period_ns);
	read_command_line(explorer);
	follow(explorer);
	ended_ns = now();
	sampler_stop(explorer->sampler);
	take_records(explorer);
	explorer->exploration->status = explorer->subject.status;
	if (!explorer->tasks.first_pid)
		return false;
	conclude(explorer, ended_ns);
	return true;
}

bool explore(struct exploration *exploration, struct profile *profile)
{
	struct explorer *explorer = checked(calloc(1, sizeof(*explorer)));
	const char *problem;
	bool has_run;

	explorer->exploration = exploration;
	explorer->profile = &explorer->steering.harvest.profile;
	explorer->steering = (struct steering){
		.share = exploration->budget,
		.period_ns = exploration->period_ns,
		.events = exploration->events,
		.tasks = &explorer->tasks,
		.harvest = {
			.children = true, .run = exploration->run, .form = "", .directory = -1}};
	explorer->tasks.on_end = steering_forget;
	explorer->subject = (struct subject){.command = exploration->command,
					     .environment = exploration->environment,
					     .pid = exploration->pid};
	explorer->tasks.code = explorer->paths.code = &explorer->code;
	explorer->paths.limit = PATHS_MAX;
	explorer->sampler = sampler_open(exploration->period_ns, true, &problem);
	if (!explorer->sampler)
		complain("explore: %s", problem);
	exploration->status = STATUS_RUN_FAILED;
	has_run = explorer->sampler && run(explorer);
	if (explorer->sampler)
		sampler_close(explorer->sampler);
	*profile = *explorer->profile;
	*explorer->profile = (struct profile){0};
	harvest_free(&explorer->steering.harvest);
	paths_free(&explorer->paths);
	tasks_free(&explorer->tasks);
	code_free(&explorer->code);
	free(explorer);
	return has_run;
}
