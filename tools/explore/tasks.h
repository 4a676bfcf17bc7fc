/*
 * The processes and threads that are being sampled, as the kernel's records tell of them. A task
 * is forgotten when it ends. What the report says of it is in an entry, which is made at its first
 * sample. Past a limit, entries are shared by name, so that memory does not grow with the run.
 */
#pragma once

#include "explore/unwinder.h"

struct process_entry {
	UT_hash_handle hh;
	uint64_t serial; /* 0 for a shared entry */
	const char *program;

	int pid, parent;
	uint64_t started_ns, ended_ns;	/* by CLOCK_MONOTONIC */
	const struct process *reported; /* in the profile, once it is there */
};

#define THREAD_NAME_SIZE 16

struct thread_entry {
	UT_hash_handle hh;
	struct process_entry *process;
	uint64_t tid; /* 0 for a shared entry */
	const char *shared_name;

	char name[THREAD_NAME_SIZE];
	uint64_t count; /* of threads */
};

struct live_process {
	UT_hash_handle hh;
	uint64_t pid;

	int parent;
	size_t thread_count, fork_count;
	uint64_t started_ns;
	uint64_t probe_ns; /* by the samples */
	struct space space;
	struct unwinder unwinder;
	struct process_entry *entry;
	bool is_attached;	      /* it has the tool's hooks, or may have inherited them */
	struct hooked_process *hooks; /* see steering.h */
};

struct live_thread {
	UT_hash_handle hh;
	uint64_t tid;

	struct live_process *process;
	char name[THREAD_NAME_SIZE];
	struct thread_entry *entry;
	uint64_t polled_ns; /* see waiting.h */
};

struct tasks {
	struct code *code;
	struct live_process *processes;
	struct live_thread *threads;
	struct process_entry *process_entries;
	struct thread_entry *thread_entries;
	int first_pid;
	const struct code_module *first_program; /* the last that `first_pid` ran */
	/* Called before a process is forgotten, when it has ended or called exec. */
	void (*on_end)(struct live_process *process);
};

/* Finds the thread, or adds it and its process from /proc. */
struct live_thread *tasks_thread(struct tasks *tasks, int pid, int tid, uint64_t now);
/* Takes in a record that is not a sample. */
void tasks_apply(struct tasks *tasks, const struct perf_record *record);
struct process_entry *tasks_process_entry(struct tasks *tasks, struct live_process *process);
struct thread_entry *tasks_thread_entry(struct tasks *tasks, struct live_thread *thread);
/* Forgets every task, and keeps the entries. */
void tasks_end_all(struct tasks *tasks, uint64_t now);
void tasks_free(struct tasks *tasks);
