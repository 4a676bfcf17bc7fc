#include "explore/result.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "elf/address.h"
#include "model/loader.h"
#include "rt/sys.h"
#include "tool.h"

/* A function of the samples, and what it is in the profile. */
struct counterpart {
	UT_hash_handle hh;
	const struct code_function *sampled;

	const struct callee *callee;
};

struct thread_link {
	UT_hash_handle hh;
	const struct thread_entry *entry;

	struct thread *thread;
};

/* One that is in the profile already. */
struct hooked_function {
	UT_hash_handle hh;
	const char *file, *address;

	struct function *function;
};

struct builder {
	struct profile *profile;
	struct counterpart *counterparts;
	struct thread_link *threads;
	struct hooked_function *hooked;
};

void result_begin(struct profile *profile, uint64_t period_ns)
{
	char *rate = format_text("%.0f a second of CPU time in user space",
				 (double)PMS_NS_PER_SECOND / (double)period_ns);

	profile_add_event(profile, &(struct event){.name = profile_text(profile, SAMPLES_EVENT),
						   .source = profile_text(profile, "cpu-clock"),
						   .reason = profile_text(profile, rate)});
	free(rate);
}

static const struct module *module_for(struct profile *profile, const struct code_module *sampled)
{
	struct module model = {.name = valid_text(profile, sampled->name),
			       .path = valid_text(profile, sampled->path),
			       .id = HASH_COUNT(profile->modules)};
	char buffer[256];
	struct pms_text id = PMS_TEXT(buffer);

	pms_address_build_id(&id, &sampled->file.object.image);
	model.build_id = profile_text(profile, buffer);
	return TABLE_GET(profile->modules, model, build_id);
}

/* The library may know a module by the name of a link. */
static struct hooked_function identify(struct profile *profile, const struct function *function)
{
	const struct module *file = function->file;
	char *real = *file->build_id ? NULL : realpath(file->path, NULL);
	struct hooked_function identity = {.address = function->address};

	identity.file =
		*file->build_id ? file->build_id : valid_text(profile, real ? real : file->path);
	free(real);
	return identity;
}

static struct function *find_hooked(const struct builder *builder, const struct function *function)
{
	struct hooked_function model = identify(builder->profile, function);
	const struct hooked_function *hooked = TABLE_FIND(builder->hooked, model, address);

	return hooked ? hooked->function : NULL;
}

static const struct function *add_function(struct builder *builder,
					   const struct code_function *sampled)
{
	static const char *const methods[] = {[FUNCTION_NAMED] = METHOD_SAMPLED,
					      [FUNCTION_INLINED] = METHOD_INLINED,
					      [FUNCTION_UNNAMED] = METHOD_UNNAMED};
	struct profile *profile = builder->profile;
	struct function model = {.name = valid_text(profile, sampled->name),
				 .file = module_for(profile, sampled->module),
				 .hook = HASH_COUNT(profile->hooks)};
	bool is_inlined = sampled->kind == FUNCTION_INLINED;
	char address[32];
	struct function *hooked;
	struct hook hook;

	snprintf(address, sizeof(address), "0x%lx", sampled->address);
	model.address = profile_text(profile, address);
	/* An inlined copy is not the function that has the symbol. */
	model.symbol = valid_text(profile, is_inlined ? "" : sampled->symbol);
	model.module = model.file->name;
	while (!is_inlined && TABLE_FIND(profile->functions, model, has_items))
		model.ordinal++;
	hooked = find_hooked(builder, &model);
	/* The library was given an address, and named the function after that. */
	if (hooked && hooked->symbol != model.symbol)
		profile_rename(profile, hooked, model);
	if (hooked)
		return hooked;
	hook = (struct hook){
		.function = TABLE_GET(profile->functions, model, has_items),
		.method = profile_text(profile, methods[sampled->kind]),
		.reason = profile_text(profile, sampled->refusal ? sampled->refusal : "")};
	profile_add_hook(profile, hook);
	return hook.function;
}

static const struct function *add_mark(struct profile *profile, const char *name)
{
	struct function model = {.name = profile_text(profile, name), .ordinal = UINT64_MAX};

	model.symbol = model.module = model.address = profile_text(profile, "");
	return TABLE_GET(profile->functions, model, has_items);
}

static const struct callee *callee_for(struct builder *builder, const struct code_function *sampled)
{
	struct counterpart model = {.sampled = sampled};
	struct counterpart *counterpart = TABLE_GET(builder->counterparts, model, sampled);

	if (!counterpart->callee)
		counterpart->callee =
			profile_callee(builder->profile,
				       sampled->module ? add_function(builder, sampled)
						       : add_mark(builder->profile, sampled->name),
				       NULL);
	return counterpart->callee;
}

/* The process of the hooks' report, if it was hooked. Its id may have been another's too. */
static struct process *find_hooked_process(const struct profile *profile,
					   const struct process *model)
{
	TABLE_EACH(profile->processes, process)
		if (process->pid == model->pid && process->run != model->run &&
		    pms_within(process->started_ns, model->started_ns, model->duration_ns))
			return process;
	return NULL;
}

/* The hooks' report of a process knows only the time since it was hooked. */
static void widen(struct profile *profile, struct process *process, struct process model)
{
	process->program = model.program;
	process->parent = model.parent;
	process->run = model.run;
	process->rank = model.rank;
	process->origin_ns = process->started_ns = model.started_ns;
	process->all_duration_ns = process->duration_ns = model.duration_ns;
	if (process->duration_ns > profile->longest->duration_ns)
		profile->longest = process;
}

static void add_process(struct profile *profile, struct process_entry *entry, struct process model)
{
	uint64_t epoch = pms_sys_clock_ns(CLOCK_REALTIME) - pms_sys_clock_ns(CLOCK_MONOTONIC);
	struct process *hooked;

	model.program = valid_text(profile, entry->program);
	model.pid = entry->pid;
	model.parent = entry->parent;
	model.origin_ns = model.started_ns = epoch + entry->started_ns;
	model.duration_ns = entry->ended_ns - PMS_MIN(entry->started_ns, entry->ended_ns);
	hooked = find_hooked_process(profile, &model);
	if (hooked)
		widen(profile, hooked, model);
	entry->reported = hooked ? hooked : profile_add_process(profile, model);
}

static struct thread *find_hooked_thread(const struct profile *profile, const struct thread *model)
{
	TABLE_EACH(profile->threads, thread)
		if (model->tid && thread->tid == model->tid && thread->process == model->process)
			return thread;
	return NULL;
}

static struct thread *thread_for(struct builder *builder, const struct thread_entry *entry)
{
	struct profile *profile = builder->profile;
	struct thread_link wanted = {.entry = entry};
	struct thread_link *link = TABLE_GET(builder->threads, wanted, entry);
	struct thread model = {.process = entry->process->reported, .tid = entry->tid};

	if (link->thread || (link->thread = find_hooked_thread(profile, &model)))
		return link->thread;
	model.name = valid_text(profile, entry->name);
	model.state = profile_text(profile, entry->tid ? "exited" : "folded");
	link->thread = profile_thread(profile, model);
	link->thread->count += entry->count;
	profile->thread_count += entry->count;
	return link->thread;
}

static void add_path(struct builder *builder, struct path *path)
{
	struct profile *profile = builder->profile;
	struct callee *callee = (struct callee *)callee_for(builder, path->function);
	struct sums sums = sums_of_samples(path->self, path->total);
	int event = profile_samples(profile);

	path->link = profile_node(profile, path->parent ? path->parent->link : NULL, callee);
	if (!callee->function->file)
		return;
	figures_add_sums(&thread_row(thread_for(builder, path->thread), path->link)->figures, event,
			 sums);
	callee->was_measured = true;
	add_count(&callee->samples, sums.self);
}

void result_finish(struct profile *profile, struct tasks *tasks, struct paths *paths,
		   struct process model)
{
	struct builder builder = {.profile = profile};

	TABLE_EACH(profile->functions, function) {
		struct hooked_function hooked = identify(profile, function);

		TABLE_GET(builder.hooked, hooked, address)->function = function;
	}
	/* Those were addresses too. */
	FREE_TABLE(profile->patterns, (void)0);
	TABLE_EACH(tasks->process_entries, entry)
		add_process(profile, entry, model);
	/* Some were hooked and never sampled. They are all of one run, with the same settings. */
	TABLE_EACH(profile->processes, process) {
		process->run = model.run;
		process->ending = model.ending;
		process->symbols = model.symbols;
		process->bundle = model.bundle;
	}
	TABLE_EACH(paths->table, path)
		add_path(&builder, path);
	FREE_TABLE(builder.counterparts, (void)0);
	FREE_TABLE(builder.hooked, (void)0);
	FREE_TABLE(builder.threads, (void)0);
}
