#include "modules/answers.h"

#include <time.h>

#include "config/files.h"
#include "config/question.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "segment/process.h"

#define PATIENCE_NS (600 * PMS_NS_PER_SECOND) /* a download may take minutes */
#define LONGEST_SLEEP_US 5000U
#define ANSWER_MAX (64 * PMS_MIB)

/* The list of items for one module. */
struct local_list {
	struct pms_selectors list;
	const char *answer; /* the part that is not yet used, or NULL if there is none */
	struct pms_pool *pool;
};

static bool fill_in(struct pms_question *question, const struct pms_module *module)
{
	static const char *const own_prefixes[] = {"/proc/self/", "/dev/fd/"};
	const char *path = module->path;
	struct pms_text text = PMS_TEXT(question->path);
	struct stat status;

	if (pms_file_stat(path, 0, &status) < 0)
		return false;
	question->device = status.st_dev;
	question->inode = status.st_ino;
	question->is_program = module->names.is_program;
	question->key = module->identity * 4 + question->is_program * 2UL + question->wants_symbols;
	for (const char *at = module->names.name; *at; at++)
		question->key = question->key * 31 + (uint8_t)*at;
	pms_format(question->name, sizeof(question->name), "%s", module->names.name);
	if (pms_starts_with(path, own_prefixes[0]))
		pms_text_add(&text, "/proc/%d/%s", pms_sys_pid(), path + strlen(own_prefixes[0]));
	else if (pms_starts_with(path, own_prefixes[1]))
		pms_text_add(&text, "/proc/%d/fd/%s", pms_sys_pid(),
			     path + strlen(own_prefixes[1]));
	else if (*path != '/')
		pms_text_add(&text, "/proc/%d/cwd/%s", pms_sys_pid(), path);
	else
		pms_text_add(&text, "%s", path);
	return !text.cut;
}

/*
 * The FIFO can be opened only while the tool reads it, so this also shows that the tool is alive.
 */
static bool wait_for(const char *answer, const char *fifo, const struct pms_question *question)
{
	uint64_t deadline = pms_sys_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	unsigned sleep_us = 50;
	bool is_sent = false;
	struct stat status;

	while (pms_file_stat(answer, 0, &status) < 0) {
		int fd = pms_file_open(fifo, O_WRONLY | O_NONBLOCK);

		if (fd < 0)
			return false;
		is_sent = is_sent || pms_file_write(fd, question, sizeof(*question)) == 0;
		pms_file_close(fd);
		if (pms_sys_clock_ns(CLOCK_MONOTONIC) > deadline)
			return false;
		pms_sys_sleep_us(sleep_us);
		sleep_us = PMS_MIN(sleep_us + sleep_us / 2, LONGEST_SLEEP_US);
	}
	return true;
}

/* Returns the tool's answer, or else the one that it left for the modules that it knew, or NULL. */
static const char *ask(const struct pms_module *module, bool wants_symbols, struct pms_pool *pool)
{
	const char *variable = pms_settings.values[PMS_SET_RESOLVER], *text = NULL;
	const char *known = variable ? strchr(variable, '\n') : NULL;
	struct pms_question *question = known ? PMS_POOL_NEW(pool, struct pms_question, 1) : NULL;
	char fifo[PMS_PATH_MAX], answer[PMS_PATH_MAX], cause[128];
	struct pms_text problem = PMS_TEXT(cause);
	const char *directory;

	if (!question || !(directory = pms_pool_copy_part(pool, variable, known - variable)))
		return NULL;
	question->wants_symbols = wants_symbols;
	if (*directory && fill_in(question, module) &&
	    pms_format(fifo, sizeof(fifo), PMS_QUESTION_FIFO, directory) &&
	    pms_format(answer, sizeof(answer), PMS_ANSWER_FILE, directory, question->key) &&
	    wait_for(answer, fifo, question))
		text = pms_files_read_text(answer, ANSWER_MAX, pool, &problem);
	return text ? text : known + 1;
}

/* The items that replace this one, or NULL if the answer does not have it. */
static const char *find_replacement(struct local_list *local, const struct pms_selector *item)
{
	size_t length = strlen(item->text);

	for (const char *at = local->answer, *items, *end;
	     at && (items = strchr(at, '\n')) && (end = strchr(++items, '\n')); at = end + 1) {
		if (items == at + length + 1 && memcmp(at, item->text, length) == 0) {
			local->answer = end + 1;
			return pms_pool_copy_part(local->pool, items, end - items);
		}
	}
	return NULL;
}

static bool append(struct local_list *local, const struct pms_selector *model,
		   struct pms_selector *origin)
{
	struct pms_selector *copy = pms_selectors_append(&local->list, model, local->pool);

	if (copy)
		copy->origin = origin;
	return copy;
}

static void complain(const char *line)
{
	pms_warn("%s", line);
}

static bool add_item(struct local_list *local, struct pms_selector *item)
{
	struct pms_parser parser = {.pool = local->pool, .directory = "/", .complain = complain};
	const char *replacement = item->needs_tool ? find_replacement(local, item) : NULL;
	struct pms_selectors items;

	if (!replacement)
		return (item->needs_tool && !item->is_fallback) || append(local, item, item);
	pms_selectors_parse(&items, replacement, &parser);
	for (const struct pms_selector *each = items.first; each; each = each->next)
		if (!append(local, each, item))
			return false;
	return true;
}

static void warn_of_fallback(const struct pms_selector *item)
{
	static bool warned;

	if (!warned)
		pms_warn("'%s': " PMS_FALLBACK_NOTE, item->preset ? item->preset : item->text);
	warned = true;
}

static bool select_locally(struct local_list *local, const struct pms_selectors *list,
			   struct pms_module *module, struct pms_targets *targets)
{
	struct pms_matcher matcher;

	for (struct pms_selector *item = list->first; item; item = item->next)
		if (pms_selector_covers(item, &module->names) && !add_item(local, item))
			return false;
	if (!pms_matcher_init(&matcher, &local->list, local->pool) ||
	    !pms_matcher_select(&matcher, &module->object, &module->names, targets, local->pool))
		return false;
	for (const struct pms_selector *item = local->list.first; item; item = item->next) {
		item->origin->matched |= item->matched;
		item->origin->is_literal |= item->is_literal;
		if (item->matched && item->origin->is_fallback)
			warn_of_fallback(item->origin);
	}
	for (size_t i = 0; i < targets->count; i++)
		targets->items[i].selector = targets->items[i].selector->origin;
	return true;
}

bool pms_answers_select(struct pms_matcher *matcher, struct pms_module *module,
			struct pms_targets *targets, struct pms_pool *scratch)
{
	struct local_list local = {.list = {.names_functions = true}, .pool = scratch};
	struct pms_object *object = &module->object;
	bool needs_tool = false, wants_symbols;

	for (const struct pms_selector *item = matcher->list->first; item; item = item->next)
		needs_tool |= item->needs_tool && pms_selector_covers(item, &module->names);
	wants_symbols = pms_settings.values[PMS_SET_RESOLVER] && object->file.file &&
			!object->debug.file && !pms_elf_symbols(&object->file).count &&
			pms_matcher_wants_symbols(matcher, &module->names);
	/* A tool that gives an order has done this work, and its thread must not sleep. */
	if ((needs_tool || wants_symbols) && !object->replaced && !pms_patches_are_deferred)
		local.answer = ask(module, wants_symbols, scratch);
	if (wants_symbols) {
		pms_object_close(object);
		pms_object_open(object, module->path);
	}
	if (needs_tool)
		return select_locally(&local, matcher->list, module, targets);
	return pms_matcher_select(matcher, object, &module->names, targets, scratch);
}
