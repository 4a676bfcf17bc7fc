#include "modules/module.h"

#include "rt/sort.h"

struct pms_module *pms_modules;
struct pms_pool pms_module_pool;

struct pms_module *pms_module_at(uintptr_t address)
{
	struct pms_module *module = pms_modules;

	while (module && !(PMS_LOADED(module) && address >= module->low && address < module->high))
		module = module->next;
	return module;
}

struct pms_module_hook *pms_module_hook_at(const struct pms_module *module, uint64_t address)
{
	size_t rank = pms_rank(module->hooks, module->hook_count, sizeof(*module->hooks), address);

	return rank && module->hooks[rank - 1].address == address ? &module->hooks[rank - 1] : NULL;
}
