#include "explore/tasks.h"

#include <stdio.h>
#include <stdlib.h>

#include "rt/file.h"
#include "tool.h"

#define PROCESSES_APART 64
#define PROCESS_ENTRIES_MAX 96
#define THREADS_APART 128
#define THREAD_ENTRIES_MAX 256
#define OTHER "(other)"

static struct live_thread *find_thread(const struct tasks *tasks, int tid)
{
	struct live_thread model = {.tid = tid};

	return TABLE_FIND(tasks->threads, model, tid);
}

static struct live_process *find_process(const struct tasks *tasks, int pid)
{
	struct live_process model = {.pid = pid};

	return TABLE_FIND(tasks->processes, model, pid);
}

static struct live_process *add_process(struct tasks *tasks, int pid, int parent, uint64_t now)
{
	struct live_process model = {.pid = pid,
				     .parent = parent,
				     .started_ns = now,
				     .space = {.pid = pid, .code = tasks->code}};

	if (!tasks->first_pid)
		tasks->first_pid = pid;
	return TABLE_GET(tasks->processes, model, pid);
}

static void set_name(struct live_thread *thread, const char *name)
{
	pms_format(thread->name, sizeof(thread->name), "%s", name);
	if (thread->entry && thread->entry->tid)
		memcpy(thread->entry->name, thread->name, sizeof(thread->name));
}

static struct live_thread *add_thread(struct tasks *tasks, struct live_process *process, int tid,
				      const char *name, uint64_t now)
{
	struct live_thread model = {.tid = tid, .process = process, .polled_ns = now};

	set_name(&model, name);
	process->thread_count++;
	return TABLE_GET(tasks->threads, model, tid);
}

static void end_thread(struct tasks *tasks, struct live_thread *thread, uint64_t now)
{
	struct live_process *process = thread->process;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's list. */
	HASH_DEL(tasks->threads, thread);
	free(thread);
	if (--process->thread_count)
		return;
	if (tasks->on_end)
		tasks->on_end(process);
	if (process->entry)
		process->entry->ended_ns = now;
	if (process->space.pid == tasks->first_pid && process->space.program)
		tasks->first_program = process->space.program;
	unwinder_free(&process->unwinder);
	space_free(&process->space);
	HASH_DEL(tasks->processes, process);
	free(process);
}

static void end_process(struct tasks *tasks, int pid, uint64_t now)
{
	struct live_thread *thread, *next;

	HASH_ITER(hh, tasks->threads, thread, next) {
		if (thread->process->space.pid == pid)
			end_thread(tasks, thread, now);
	}
}

struct live_thread *tasks_thread(struct tasks *tasks, int pid, int tid, uint64_t now)
{
	struct live_thread *thread = find_thread(tasks, tid);
	struct live_process *process;
	char path[64], name[THREAD_NAME_SIZE + 1] = "";

	if (thread && thread->process->space.pid == pid)
		return thread;
	if (thread) /* the record of its end was lost, and its id has been reused */
		end_thread(tasks, thread, now);
	process = find_process(tasks, pid);
	if (!process) {
		process = add_process(tasks, pid, 0, now);
		space_read(&process->space);
	}
	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tid);
	pms_file_read(path, name, sizeof(name));
	return add_thread(tasks, process, tid, pms_trim(name), now);
}

static void apply_fork(struct tasks *tasks, const struct perf_record *record)
{
	const struct live_thread *parent = find_thread(tasks, record->parent_tid);
	struct live_process *process = find_process(tasks, record->pid);

	if (!parent || find_thread(tasks, record->tid))
		return;
	if (!process) {
		process = add_process(tasks, record->pid, parent->process->space.pid, record->time);
		space_inherit(&process->space, &parent->process->space);
		unwinder_inherit(&process->unwinder, &parent->process->unwinder);
		process->is_attached = parent->process->is_attached;
		parent->process->fork_count++;
	}
	add_thread(tasks, process, record->tid, parent->name, record->time);
}

static void apply_exec(struct tasks *tasks, const struct perf_record *record)
{
	const struct live_process *old = find_process(tasks, record->pid);
	int parent = old ? old->parent : 0;

	end_process(tasks, record->pid, record->time);
	add_thread(tasks, add_process(tasks, record->pid, parent, record->time), record->tid,
		   record->data, record->time);
}

void tasks_apply(struct tasks *tasks, const struct perf_record *record)
{
	struct live_thread *thread = find_thread(tasks, record->tid);

	if (record->kind == RECORD_FORK)
		apply_fork(tasks, record);
	else if (record->kind == RECORD_EXEC)
		apply_exec(tasks, record);
	else if (record->kind == RECORD_EXIT && thread)
		end_thread(tasks, thread, record->time);
	else if (record->kind == RECORD_NAME && thread)
		set_name(thread, record->data);
	else if (record->kind == RECORD_MAP)
		space_add(&tasks_thread(tasks, record->pid, record->tid, record->time)
				   ->process->space,
			  record->range, record->data);
}

struct process_entry *tasks_process_entry(struct tasks *tasks, struct live_process *process)
{
	const struct code_module *program = process->space.program;
	struct process_entry model = {.started_ns = process->started_ns};
	size_t count = HASH_COUNT(tasks->process_entries);

	if (process->entry)
		return process->entry;
	model.program = program ? program->name : code_text(tasks->code, OTHER);
	if (count < PROCESSES_APART) {
		model.serial = count + 1;
		model.pid = process->space.pid;
		model.parent = process->parent;
	} else if (count >= PROCESS_ENTRIES_MAX &&
		   !TABLE_FIND(tasks->process_entries, model, program)) {
		model.program = code_text(tasks->code, OTHER);
	}
	return process->entry = TABLE_GET(tasks->process_entries, model, program);
}

struct thread_entry *tasks_thread_entry(struct tasks *tasks, struct live_thread *thread)
{
	struct thread_entry model = {0};
	size_t count = HASH_COUNT(tasks->thread_entries);

	if (thread->entry)
		return thread->entry;
	model.process = tasks_process_entry(tasks, thread->process);
	if (count < THREADS_APART && model.process->serial)
		model.tid = thread->tid;
	else
		model.shared_name =
			code_text(tasks->code, count < THREAD_ENTRIES_MAX ? thread->name : OTHER);
	pms_format(model.name, sizeof(model.name), "%s",
		   model.tid ? thread->name : model.shared_name);
	thread->entry = TABLE_GET(tasks->thread_entries, model, shared_name);
	thread->entry->count++;
	return thread->entry;
}

void tasks_end_all(struct tasks *tasks, uint64_t now)
{
	struct live_thread *thread, *next;

	HASH_ITER(hh, tasks->threads, thread, next) {
		end_thread(tasks, thread, now);
	}
}

void tasks_free(struct tasks *tasks)
{
	tasks_end_all(tasks, 0);
	FREE_TABLE(tasks->thread_entries, (void)0);
	FREE_TABLE(tasks->process_entries, (void)0);
}
