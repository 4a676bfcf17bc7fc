#include "modules/module.h"

#include <sys/auxv.h>

#include "rt/sort.h"
#include "segment/process.h"

struct pms_module *pms_modules;
struct pms_pool pms_module_pool;
uint64_t pms_module_serial;

struct pms_module *pms_module_at(uintptr_t address)
{
	struct pms_module *module = pms_modules;

	while (module && !(PMS_LOADED(module) && address >= module->low && address < module->high))
		module = module->next;
	return module;
}

uint64_t pms_module_entry_point(const struct pms_module *module)
{
	return module->names.is_program ? getauxval(AT_ENTRY) - module->object.image.base : 0;
}

void pms_module_warn_if_replaced(struct pms_module *module)
{
	if (module->object.replaced && !module->told_replaced)
		pms_warn(
			"%s: only its exported functions are known: the file has changed since it was loaded; restart the program",
			module->path);
	module->told_replaced = module->object.replaced;
}

void pms_module_warn_out_of_memory(const struct pms_module *module)
{
	pms_warn("%s: not hooked: out of memory or address space; raise 'ulimit -v'", module->path);
}

static struct pms_module_hook *find_in(const struct pms_hook_array *array, uint64_t address)
{
	size_t rank = pms_rank(array->hooks, array->count, sizeof(*array->hooks), address);

	return rank && array->hooks[rank - 1].address == address ? &array->hooks[rank - 1] : NULL;
}

struct pms_module_hook *pms_module_hook_at(const struct pms_module *module, uint64_t address)
{
	for (const struct pms_hook_array *array = module->arrays; array; array = array->next) {
		struct pms_module_hook *hook = find_in(array, address);

		if (hook && !hook->removed)
			return hook;
	}
	return NULL;
}

struct pms_module_hook *pms_module_find_installed(const struct pms_module *module,
						  const struct pms_target *target)
{
	for (const struct pms_hook_array *array = module->arrays; array; array = array->next) {
		struct pms_module_hook *hook = find_in(array, target->address);

		if (hook && hook->is_installed && pms_module_hook_fits(hook, target))
			return hook;
	}
	return NULL;
}
