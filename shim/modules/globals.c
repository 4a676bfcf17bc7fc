#include "modules/globals.h"

#include "elf/variables.h"

struct pms_global {
	struct pms_global *next;
	const char *name;
	uintptr_t address;
	char problem[256];
};

static struct pms_variable find_in(const struct pms_module *module, const char *name, bool opens)
{
	struct pms_object object = {.image = module->object.image,
				    .dynamic = module->object.dynamic};
	struct pms_variable variable;

	if (opens)
		pms_object_open(&object, module->path);
	variable = pms_variable_find(&object, name);
	variable.address += object.image.base;
	pms_object_close(&object);
	return variable;
}

/* The variable that the function's own code would mean by the name, or else any module's. */
static struct pms_variable find(const struct pms_module *own, const char *name)
{
	struct pms_variable variable = pms_variable_find(&own->object, name), copy;

	variable.address += own->object.image.base;
	/* The program's definition, or its copy of a library's variable, hides the library's. */
	if (variable.is_exported && (copy = find_in(pms_modules, name, false)).count)
		return copy;
	for (int opens = 0; opens < 2; opens++)
		for (const struct pms_module *module = pms_modules; module && !variable.count;
		     module = module->next)
			if (PMS_LOADED(module) && !module->internal)
				variable = find_in(module, name, opens);
	return variable;
}

static void look_up(struct pms_global *global, const struct pms_module *module)
{
	struct pms_variable variable = find(module, global->name);
	const char *cause = NULL;

	if (!variable.count)
		cause = "no loaded module has such a variable; check the name, or install the debug symbols";
	else if (variable.count > 1)
		cause = "several static variables have that name; use an argument that leads to the value";
	else if (variable.is_thread_local)
		cause = "a thread-local variable has no one address; use an argument that leads to the value";
	if (cause)
		pms_format(global->problem, sizeof(global->problem), "&%.*s: %s", 100, global->name,
			   cause);
	global->address = variable.address;
}

static const struct pms_global *global_named(struct pms_globals *globals, const char *name,
					     const struct pms_module *module,
					     struct pms_pool *scratch)
{
	struct pms_global *global = globals->found;

	while (global && strcmp(global->name, name) != 0)
		global = global->next;
	if (!global && (global = PMS_POOL_NEW(scratch, struct pms_global, 1))) {
		global->name = name;
		global->next = globals->found;
		globals->found = global;
		look_up(global, module);
	}
	return global;
}

const char *pms_globals_bind(struct pms_globals *globals, struct pms_options *options,
			     const struct pms_module *module, struct pms_pool *scratch)
{
	for (struct pms_expr *expr = options->exprs; expr < options->exprs + PMS_OPTIONS_EXPRS;
	     expr++) {
		for (unsigned i = 0; i < expr->count; i++) {
			const struct pms_global *global;

			if (expr->steps[i].op != PMS_OP_GLOBAL)
				continue;
			global = global_named(globals, expr->steps[i].name, module, scratch);
			if (!global || *global->problem)
				return global ? global->problem : "out of memory";
			expr->steps[i].operand = global->address;
		}
	}
	return NULL;
}
