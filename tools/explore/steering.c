#include "explore/steering.h"

#include <stdlib.h>
#include <unistd.h>

#include "attach/orders.h"
#include "attach/tracee.h"
#include "config/settings.h"
#include "explore/budget.h"
#include "explore/candidates.h"
#include "live/proc.h"
#include "live/snapshot.h"
#include "model/loader.h"
#include "render/next_step.h"
#include "tool.h"

/* The CPU time that a process must use before its first hooks, and between later ones. */
#define FIRST_WAIT_NS 60000000
#define LATER_WAIT_NS 150000000
/* Loading the library and planning hooks take the program's time too. They may pass the budget by
 * this much in all, or a run of a second would get no hooks. */
#define GRACE_NS 40e6
/* What an order costs in the kernel, where there are no samples. */
#define ORDER_NS 2e6
/* What planning costs for each byte of a module's code, and of a function's. */
#define PLANNING_NS 3.0
#define CHECKING_NS 400.0
/* The same for each of a module's symbols. */
#define LISTING_NS 400.0
/* Samples pile up while an order waits for a safe moment. */
#define PATIENCE_SECONDS 1
/* A function that passed the budget is tried again after this much CPU time, and then ever later.
 */
#define FIRST_RETRY_NS 1000000000
#define RETRY_FACTOR 4
/* What a child that inherits hooks pays for its segment, and how many may do so in any case. */
#define FORK_NS 1e6
#define FREE_FORKS 10
/* Each hooked process takes some of the tool's memory for good. */
#define HOOKED_PROCESSES_MAX 256
#define QUICK_TURNS 6
#define HARVEST_EVERY_NS 50000000
#define NOTES_MAX 3
/* Orders that are this close together count as one change. */
#define CHANGE_GAP_NS 200000000

struct hooked_process {
	struct candidates candidates;
	struct budget budget;
	uint64_t sampled_ns, due_ns; /* its CPU time, and the least for the next hooks */
	uint64_t changed_from_ns, changed_until_ns;
	struct target claim; /* holds the lock that keeps 'pmshim attach' away */
	bool has_claim, is_left_alone;
};

/* One that was unhooked for the budget's sake. */
struct costly_function {
	UT_hash_handle hh;
	const char *module_path;
	uint64_t address;

	const struct code_function *function; /* or NULL, if its hook was inherited */
};

static struct hooked_process *hooks_of(struct live_process *process)
{
	if (!process->hooks) {
		process->hooks = checked(calloc(1, sizeof(*process->hooks)));
		process->hooks->due_ns = FIRST_WAIT_NS;
	}
	return process->hooks;
}

void steering_add_sample(struct steering *steering, struct live_process *process,
			 const struct call_stack *stack)
{
	if (steering->share <= 0 || hooks_of(process)->is_left_alone)
		return;
	process->hooks->sampled_ns += steering->period_ns;
	candidates_add(&process->hooks->candidates, stack);
}

bool steering_was_changing(const struct live_process *process, uint64_t time)
{
	return process->hooks && time >= process->hooks->changed_from_ns &&
	       time <= process->hooks->changed_until_ns;
}

static void keep_complaint(void *context, const char *line)
{
	struct steering *steering = context;

	free(steering->complaint);
	steering->complaint = format_text("%s", line);
}

static void add_note(struct steering *steering, const char *consequence)
{
	char *note;

	if (!steering->complaint || steering->note_count++ >= NOTES_MAX)
		return;
	note = format_text("%s. %s", steering->complaint, consequence);
	profile_add_note(&steering->harvest.profile, note);
	free(note);
}

static void note_stub(void *unwinder, const struct pms_remote_edit *edit)
{
	if (edit->resume)
		unwinder_add_stub(unwinder, edit->resume);
}

static enum outcome give(struct steering *steering, struct live_process *process,
			 struct order *order)
{
	struct hooked_process *hooks = hooks_of(process);
	enum outcome outcome;

	order->is_quiet = true;
	order->patience_seconds = PATIENCE_SECONDS;
	order->on_edit = note_stub;
	order->context = &process->unwinder;
	if (tracer_now() > hooks->changed_until_ns + CHANGE_GAP_NS)
		hooks->changed_from_ns = tracer_now();
	free(steering->complaint);
	steering->complaint = NULL;
	outcome = order_give(process->space.pid, order);
	hooks->changed_until_ns = tracer_now();
	steering->order_count++;
	return outcome;
}

static void add_item(char **items, uint64_t address, const char *module)
{
	append_text(items, "%s0x%lx@", *items ? "," : "", address);
	append_plain_item(items, module, strlen(module));
}

static char *items_of(struct candidate *const *chosen, size_t count)
{
	char *items = NULL;

	for (size_t i = 0; i < count; i++)
		add_item(&items, chosen[i]->function->address,
			 pms_base_name(chosen[i]->function->module->path));
	return items;
}

static const struct segment *segment_of(const struct steering *steering, int pid)
{
	const struct segments *segments = &steering->harvest.segments;

	for (size_t i = segments->count; i--;)
		if (segments->items[i].pid == pid)
			return &segments->items[i];
	return NULL;
}

/* The tool's environment, with none of the user's settings for the library. Allocated. */
static char **library_environment(void)
{
	/* With `auto`, the library stops timing a hot function long before an order could reach it.
	 */
	static char quiet[] = "PMSHIM_LOG=quiet", automatic[] = "PMSHIM_SAMPLE=auto";
	size_t count = count_words(environ), kept = 0;
	char **environment;

	environment = checked(calloc(count + 3, sizeof(*environment)));
	environment[kept++] = quiet;
	environment[kept++] = automatic;
	for (size_t i = 0; i < count; i++)
		if (!pms_starts_with(environ[i], "PMSHIM_") ||
		    pms_starts_with(environ[i], "PMSHIM_RUN="))
			environment[kept++] = environ[i];
	return environment;
}

static bool claim(struct hooked_process *hooks, int pid)
{
	hooks->claim = (struct target){.pid = pid};
	hooks->has_claim = target_open(&hooks->claim) == 0;
	return !hooks->has_claim || target_claim(&hooks->claim);
}

static enum outcome refuse_busy(int pid)
{
	complain("pid %d: it has hooks of its own; see their figures with 'pmshim top %d'", pid,
		 pid);
	return OUTCOME_FAILED;
}

static enum outcome attach(struct steering *steering, struct live_process *process,
			   struct order *order)
{
	struct harvest *harvest = &steering->harvest;
	int pid = process->space.pid;
	struct segment *segment;
	enum outcome outcome;

	if (!claim(process->hooks, pid))
		return refuse_busy(pid);
	order->verb = PMS_REMOTE_ATTACH;
	order->only_if_fresh = true;
	order->id = harvest->run;
	order->events = steering->events;
	order->environment = library_environment();
	budget_begin(&process->hooks->budget, pid);
	outcome = give(steering, process, order);
	free(order->environment);
	if (outcome != OUTCOME_DONE)
		return outcome;
	if (!order->is_fresh)
		return refuse_busy(pid);
	process->is_attached = true;
	if (!harvest->path) {
		harvest->pid = pid;
		harvest_begin(harvest);
	}
	segment = harvest_add(harvest, pid);
	if (segment && !order->loaded)
		snapshot_reset(segment);
	if (segment)
		return OUTCOME_DONE;
	/* Without its counts of calls, nothing would keep the hooks within the budget. */
	give(steering, process, &(struct order){.verb = PMS_REMOTE_UNDO, .id = harvest->run});
	complain("pid %d: its figures cannot be read; give it room in /dev/shm", pid);
	return OUTCOME_FAILED;
}

/* What may yet be spent on changing hooks. */
static double savings_ns(const struct steering *steering)
{
	const struct sampling *sampling = &steering->harvest.profile.sampling;

	return GRACE_NS + steering->share * (double)sampling->user_ns -
	       (double)(sampling->in_pmshim * steering->period_ns) -
	       ORDER_NS * (double)steering->order_count;
}

static double planning_ns(const struct code_module *module)
{
	const struct pms_image *image = &module->file.object.image;
	double bytes = 0;

	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_LOAD && image->segments[i].p_flags & PF_X)
			bytes += (double)image->segments[i].p_filesz;
	return PLANNING_NS * bytes + LISTING_NS * (double)module->file.object.symbol_count;
}

/* Leaves out those whose modules would take too long to plan. Returns how many remain. */
static size_t keep_affordable(struct candidate **chosen, size_t count, double savings)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const struct code_module *module = chosen[i]->function->module;
		double cost = planning_ns(module);

		for (size_t k = 0; k < kept; k++)
			cost = chosen[k]->function->module == module ? 0 : cost;
		cost += CHECKING_NS * chosen[i]->function->size;
		if (cost > savings)
			continue;
		savings -= cost;
		chosen[kept++] = chosen[i];
	}
	return kept;
}

static void unhook_cold(struct steering *steering, struct live_process *process)
{
	struct candidate *cold[CANDIDATES_CHOSEN_MAX];
	size_t count = candidates_choose_cold(&process->hooks->candidates, cold);
	char *items = items_of(cold, count);

	if (items)
		give(steering, process, &(struct order){.verb = PMS_REMOTE_UNHOOK, .items = items});
	for (size_t i = 0; i < count; i++)
		cold[i]->is_hooked = cold[i]->is_tried = false;
	free(items);
}

static bool is_full(const struct steering *steering)
{
	return steering->harvest.count + steering->harvest.segments.count >= HOOKED_PROCESSES_MAX;
}

static bool forks_too_often(const struct steering *steering, const struct live_process *process)
{
	return process->fork_count > FREE_FORKS &&
	       (is_full(steering) || (double)(process->fork_count - FREE_FORKS) * FORK_NS >
					     steering->share * (double)process->hooks->sampled_ns);
}

/* Returns whether it gave an order. */
static bool add_hooks(struct steering *steering, struct live_process *process)
{
	struct hooked_process *hooks = process->hooks;
	struct candidate *chosen[CANDIDATES_CHOSEN_MAX];
	struct order order = {.verb = PMS_REMOTE_HOOK, .detail = true};
	enum outcome outcome;
	size_t count;

	if (hooks->is_left_alone || hooks->sampled_ns < hooks->due_ns || savings_ns(steering) <= 0)
		return false;
	hooks->due_ns = hooks->sampled_ns + FIRST_WAIT_NS;
	if (!segment_of(steering, process->space.pid) &&
	    (is_full(steering) || forks_too_often(steering, process)))
		return false;
	unhook_cold(steering, process);
	count = keep_affordable(chosen,
				candidates_choose(&hooks->candidates,
						  steering->harvest.profile.sampling.user_ns,
						  chosen),
				savings_ns(steering));
	if (!count)
		return false;
	order.items = items_of(chosen, count);
	outcome = segment_of(steering, process->space.pid) ? give(steering, process, &order)
							   : attach(steering, process, &order);
	free((char *)order.items);
	for (size_t i = 0; i < count; i++) {
		chosen[i]->is_tried = true;
		chosen[i]->is_hooked = outcome == OUTCOME_DONE;
		if (chosen[i]->is_hooked)
			chosen[i]->function->retry_ns = 0;
	}
	hooks->due_ns = hooks->sampled_ns + LATER_WAIT_NS;
	hooks->is_left_alone = outcome != OUTCOME_DONE && order.verb != PMS_REMOTE_HOOK;
	if (hooks->is_left_alone && outcome == OUTCOME_FAILED)
		add_note(steering, "So it was only sampled");
	steering->quick_turns = QUICK_TURNS;
	return true;
}

static void note_costly(struct steering *steering, struct hooked_process *hooks,
			const struct hook_load *load)
{
	struct costly_function model = {
		.module_path = valid_text(&steering->harvest.profile, load->module_path),
		.address = load->address};
	struct costly_function *costly = TABLE_GET(steering->costly, model, address);

	TABLE_EACH(hooks->candidates.table, candidate) {
		if (candidate->is_hooked && candidate->function->address == load->address) {
			struct code_function *function = candidate->function;

			candidate->is_hooked = candidate->is_tried = false;
			costly->function = function;
			function->pause_ns =
				PMS_MAX(function->pause_ns * RETRY_FACTOR, FIRST_RETRY_NS);
			function->retry_ns =
				steering->harvest.profile.sampling.user_ns + function->pause_ns;
		}
	}
}

static void keep_to_budget(struct steering *steering, struct live_process *process)
{
	const struct segment *segment = segment_of(steering, process->space.pid);
	struct hooked_process *hooks = hooks_of(process);
	char *items = NULL;

	if (!segment || hooks->is_left_alone)
		return;
	hooks->budget.sampled_ns = (double)process->probe_ns;
	if (forks_too_often(steering, process)) {
		hooks->is_left_alone =
			give(steering, process,
			     &(struct order){.verb = PMS_REMOTE_UNDO,
					     .id = steering->harvest.run}) == OUTCOME_DONE;
		return;
	}
	if (!budget_check(&hooks->budget, segment, &hooks->candidates, steering->share))
		return;
	TABLE_EACH(hooks->budget.loads, load) {
		if (!load->must_go)
			continue;
		add_item(&items, load->address, load->module_name);
		note_costly(steering, hooks, load);
	}
	if (give(steering, process, &(struct order){.verb = PMS_REMOTE_UNHOOK, .items = items}) ==
	    OUTCOME_FAILED)
		add_note(steering, "So its hooks may have passed the budget");
	free(items);
	steering->quick_turns = QUICK_TURNS;
}

bool steering_turn(struct steering *steering)
{
	struct harvest *harvest = &steering->harvest;

	divert_complaints(keep_complaint, steering);
	if (harvest->path && tracer_now() > steering->polled_ns + HARVEST_EVERY_NS) {
		harvest_poll(harvest);
		steering->polled_ns = tracer_now();
	}
	TABLE_EACH(steering->tasks->processes, process)
		if (process->is_attached)
			keep_to_budget(steering, process);
	/* One process at a time, so that new hooks are not left unwatched meanwhile. */
	TABLE_EACH(steering->tasks->processes, process) {
		if (steering->quick_turns || !process->hooks || !add_hooks(steering, process))
			continue;
		keep_to_budget(steering, process);
	}
	divert_complaints(NULL, NULL);
	return steering->quick_turns && steering->quick_turns--;
}

void steering_forget(struct live_process *process)
{
	struct hooked_process *hooks = process->hooks;

	if (!hooks)
		return;
	candidates_free(&hooks->candidates);
	budget_free(&hooks->budget);
	if (hooks->has_claim)
		target_close(&hooks->claim);
	free(hooks);
}

static void undo(const struct steering *steering, int pid, struct pids *done)
{
	if (pids_have(done, pid))
		return;
	pids_add(done, pid);
	order_undo(pid, (struct order){.id = steering->harvest.run, .is_quiet = true});
}

/* Children are listed once their parent has no hooks left to pass on. */
static void remove_hooks(const struct steering *steering)
{
	struct pids done = {0};

	TABLE_EACH(steering->tasks->processes, process) {
		struct pids family;

		if (!process->is_attached)
			continue;
		undo(steering, process->space.pid, &done);
		family = proc_family(process->space.pid);
		for (size_t i = 0; i < family.count; i++)
			if (family.items[i] != getpid())
				undo(steering, family.items[i], &done);
		free(family.items);
	}
	free(done.items);
}

static void mark_costly(const struct steering *steering, struct profile *profile)
{
	TABLE_EACH(profile->functions, function) {
		struct costly_function model = {.module_path = function->file ? function->file->path
									      : NULL,
						.address = strtoull(function->address, NULL, 16)};
		const struct costly_function *costly = TABLE_FIND(steering->costly, model, address);

		if (costly && (!costly->function || costly->function->retry_ns))
			profile_add_hook(
				profile,
				(struct hook){.function = function,
					      .method = profile_text(profile, METHOD_UNHOOKED),
					      .reason = profile_text(
						      profile, "its calls would pass the budget")});
	}
}

void steering_finish(struct steering *steering)
{
	struct harvest *harvest = &steering->harvest;

	if (harvest->path)
		harvest_finish(harvest);
	remove_hooks(steering);
	if (harvest->path)
		harvest_release(harvest);
	mark_costly(steering, &harvest->profile);
	FREE_TABLE(steering->costly, (void)0);
	free(steering->complaint);
}
