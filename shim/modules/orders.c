#include "modules/orders.h"

#include "modules/answers.h"
#include "modules/edits.h"
#include "modules/install.h"
#include "modules/patterns.h"
#include "plan/plan.h"
#include "segment/process.h"

#define REFUSALS_SAID 10

struct order {
	struct order *next;
	struct pms_pool pool; /* holds the order itself too */
	uint64_t id;
	const char *text;
	struct pms_selectors list;
	struct pms_matcher matcher;
	struct pms_options options;
	bool unhooks;
	unsigned count; /* of the functions that it has matched, or if it unhooks, removed */
};

static struct order *orders; /* oldest first */
static bool start_up_is_over;

bool pms_orders_include_start_up(void)
{
	return !start_up_is_over;
}

bool pms_orders_any(void)
{
	const struct order *order = orders;

	while (order && order->unhooks)
		order = order->next;
	return order || (pms_header && !start_up_is_over);
}

static void complain(const char *line)
{
	pms_say("%s", line);
}

static void free_order(struct order *order)
{
	struct pms_pool pool = order->pool;

	pms_pool_release(&pool);
}

static struct order *new_order(const char *items)
{
	struct pms_pool pool = {0};
	struct order *order = PMS_POOL_NEW(&pool, struct order, 1);

	if (order) {
		struct pms_parser parser = {
			.pool = &order->pool, .directory = "/", .complain = complain};

		order->pool = pool;
		order->text = pms_pool_copy(&order->pool, items);
		pms_selectors_parse(&order->list, items, &parser);
		if (order->text && pms_matcher_init(&order->matcher, &order->list, &order->pool))
			return order;
		free_order(order);
	}
	pms_say("it is out of memory or address space; raise 'ulimit -v'");
	return NULL;
}

static void drop_order(struct order **link)
{
	struct order *order = *link;

	*link = order->next;
	free_order(order);
}

/* A new order makes an earlier one for the same items pointless. */
static void keep_order(struct order *order)
{
	struct order **link = &orders;

	while (*link) {
		if (strcmp((*link)->text, order->text) == 0)
			drop_order(link);
		else
			link = &(*link)->next;
	}
	*link = order;
}

static void remove_hook(struct pms_module_hook *hook)
{
	hook->removed = true;
	hook->replaced = NULL;
}

/* Makes `hook` the one of its function, in place of `current`, which may be NULL. */
static void put_in(struct pms_module_hook *hook, struct pms_module_hook *current, uint64_t id)
{
	if (current)
		current->removed = true;
	hook->removed = false;
	hook->added_by = hook->asked_by = id;
	hook->replaced = current;
	if (hook->by_got)
		pms_edits_need_imports();
}

/* A hook that has been in before keeps its stub and its rows, and is used again. */
static bool reuse_hook(struct pms_module *module, const struct pms_target *target, uint64_t id)
{
	struct pms_module_hook *current = pms_module_hook_at(module, target->address);
	struct pms_module_hook *earlier = pms_module_find_installed(module, target);

	if (earlier && earlier == current)
		current->asked_by = id;
	else if (earlier)
		put_in(earlier, current, id);
	if (current && current != earlier && current->is_installed &&
	    current->scope.record->has_items != !!target->options.items.source)
		pms_warn(
			"%s: its figures per item mix calls that had items= with calls that did not; run 'pmshim ctl PID reset'",
			pms_arena_text(&pms_arena, current->scope.record->name));
	return earlier;
}

/*
 * Patches hide the program's own first instructions, so a patched module is planned from its file.
 */
static bool plan(struct pms_module *module, struct pms_targets *targets, struct pms_pool *scratch)
{
	struct pms_object view = module->object;
	uint64_t entry_point = pms_module_entry_point(module);

	if (!pms_patch_set_changes_code(&module->patches))
		return pms_plan(&view, entry_point, targets, scratch);
	view.image = view.file;
	if (view.file.file)
		return pms_plan(&view, entry_point, targets, scratch);
	pms_say("%s: no hooks added: its file has changed since it was loaded, and other hooks are in; unhook those first, then hook all together",
		module->path);
	targets->count = 0;
	return true;
}

static bool add_hooks(struct order *order, struct pms_module *module, struct pms_targets *targets,
		      struct pms_pool *scratch)
{
	struct pms_module_hook **currents;
	size_t left = 0;

	order->count += targets->count;
	for (size_t i = 0; i < targets->count; i++) {
		struct pms_target *target = &targets->items[i];

		target->options.detail = order->options.detail;
		target->options.slower_than = order->options.slower_than;
		target->options.callgraph = order->options.callgraph;
		if (!reuse_hook(module, target, order->id))
			targets->items[left++] = *target;
	}
	targets->count = left;
	if (left && !plan(module, targets, scratch))
		return false;
	if (!targets->count)
		return true;
	currents = PMS_POOL_NEW(scratch, struct pms_module_hook *, left);
	if (!currents)
		return false;
	for (size_t i = 0; i < left; i++)
		if ((currents[i] = pms_module_hook_at(module, targets->items[i].address)))
			currents[i]->removed = true;
	pms_edits_make(module);
	if (!pms_install(module, targets, scratch))
		return false;
	for (size_t i = 0; i < left; i++) {
		struct pms_module_hook *hook = &module->hooks[i];

		put_in(hook, currents[i], order->id);
		hook->is_named = hook->selector && hook->selector->kind != PMS_PATTERN_GLOB &&
				 !hook->selector->preset;
		hook->selector = NULL; /* the order may be freed */
	}
	return true;
}

static void remove_hooks(struct order *order, struct pms_module *module,
			 const struct pms_targets *targets)
{
	for (size_t i = 0; i < targets->count; i++) {
		struct pms_module_hook *hook =
			pms_module_hook_at(module, targets->items[i].address);

		if (hook) {
			order->count += hook->is_installed;
			remove_hook(hook);
		}
	}
}

static void carry_out(struct order *order, struct pms_module *module)
{
	struct pms_pool scratch = {0};
	struct pms_targets targets;
	bool done;

	if (module->stage < PMS_MODULE_PLANNED || module->internal ||
	    (order->unhooks && !module->hook_count) ||
	    !pms_matcher_covers(&order->matcher, &module->names))
		return;
	pms_object_open(&module->object, module->path);
	pms_module_warn_if_replaced(module);
	done = pms_answers_select(&order->matcher, module, &targets, &scratch);
	if (done && order->unhooks)
		remove_hooks(order, module, &targets);
	else if (!done || !add_hooks(order, module, &targets, &scratch))
		pms_module_warn_out_of_memory(module);
	pms_object_close(&module->object);
	pms_pool_release(&scratch);
}

void pms_orders_replay(struct pms_module *module)
{
	for (struct order *order = orders; order; order = order->next) {
		carry_out(order, module);
		pms_edits_make(module);
	}
}

const struct pms_selectors *pms_orders_hook(uint64_t id, const char *items,
					    const struct pms_options *options, bool must_match)
{
	struct order *order = new_order(items);
	bool awaits_module;

	if (!order)
		return NULL;
	order->id = id;
	order->options = *options;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		carry_out(order, module);
	awaits_module = pms_patterns_explain(&order->list);
	if (must_match && !order->count && !awaits_module) {
		pms_say("nothing was hooked; for a library that is yet to be loaded, write NAME@MODULE");
		free_order(order);
		return NULL;
	}
	keep_order(order);
	return &order->list;
}

unsigned pms_orders_conclude(uint64_t id, unsigned *refused)
{
	unsigned hooked = 0;

	*refused = 0;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		PMS_EACH_HOOK(module, hook)
			hooked += hook->asked_by == id && hook->scope.record->hooked_since;
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		PMS_EACH_HOOK(module, hook) {
			const struct pms_hook_record *record = hook->scope.record;

			if (hook->asked_by == id && record->method == PMS_METHOD_REFUSED &&
			    (hook->is_named || !hooked) && (*refused)++ < REFUSALS_SAID)
				pms_say("%s: not hooked: %s; hook its caller instead",
					pms_arena_text(&pms_arena, record->name),
					pms_arena_text(&pms_arena, record->reason));
		}
	}
	return hooked;
}

void pms_orders_undo(uint64_t id)
{
	for (struct order **link = &orders; *link;) {
		if ((*link)->id == id)
			drop_order(link);
		else
			link = &(*link)->next;
	}
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		PMS_EACH_HOOK(module, hook) {
			if (hook->added_by != id || hook->removed)
				continue;
			if (hook->replaced && hook->replaced->is_installed)
				hook->replaced->removed = false;
			/* This comes last, because a hook that was refused can replace itself. */
			remove_hook(hook);
		}
	}
}

unsigned pms_orders_unhook_all(void)
{
	unsigned count = 0;

	while (orders)
		drop_order(&orders);
	start_up_is_over = true;
	for (struct pms_module *module = pms_modules; module; module = module->next) {
		PMS_EACH_HOOK(module, hook) {
			count += !hook->removed && hook->is_installed;
			remove_hook(hook);
		}
	}
	return count;
}

static bool has_pattern_of(const struct pms_selectors *list, const struct pms_selector *wanted)
{
	for (const struct pms_selector *item = list->first; item; item = item->next)
		if (!item->excludes && strcmp(item->pattern, wanted->pattern) == 0)
			return true;
	return false;
}

/* Whether each item has been unhooked as it was written, or is a name that has been found. */
static bool is_spent(const struct pms_selectors *list)
{
	for (const struct pms_selector *item = list->first; item; item = item->next) {
		bool spent = item->excludes || (item->matched && item->kind != PMS_PATTERN_GLOB);

		for (const struct order *order = orders; order; order = order->next)
			spent |= order->unhooks && has_pattern_of(&order->list, item);
		if (!spent)
			return false;
	}
	return list->names_functions;
}

/* With no hook left and none to come, the patch that watches the loader can go too. */
static bool is_all_unhooked(void)
{
	for (struct pms_module *module = pms_modules; module; module = module->next)
		PMS_EACH_HOOK(module, hook)
			if (!hook->removed && hook->is_installed)
				return false;
	for (const struct order *order = orders; order; order = order->next)
		if (!order->unhooks && !is_spent(&order->list))
			return false;
	return start_up_is_over || is_spent(&pms_settings.selectors);
}

static bool withdraws_order(const struct order *unhooking)
{
	for (const struct order *order = orders; order; order = order->next)
		if (!order->unhooks && strcmp(order->text, unhooking->text) == 0)
			return true;
	return false;
}

unsigned pms_orders_unhook(const char *items)
{
	struct order *order = new_order(items);
	unsigned count;

	if (!order)
		return 0;
	order->unhooks = true;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		carry_out(order, module);
	count = order->count ? order->count : withdraws_order(order);
	if (!count) {
		pms_say("'%.*s': no hook that is in matches it; 'pmshim ctl PID status' lists them",
			200, items);
		free_order(order);
		return 0;
	}
	keep_order(order);
	if (is_all_unhooked())
		pms_orders_unhook_all();
	return count;
}

void pms_orders_renew(void)
{
	static uint32_t sample = 1;

	/* Sampling decides a probe's kind, and `auto` changes a probe for good. */
	if (pms_settings.sample_auto || pms_settings.sample != sample)
		for (struct pms_module *module = pms_modules; module; module = module->next)
			PMS_EACH_HOOK(module, hook)
				hook->is_outdated = true;
	sample = pms_settings.sample_auto ? 0 : pms_settings.sample;
	start_up_is_over = true;
}
