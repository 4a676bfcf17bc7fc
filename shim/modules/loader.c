#include "modules/loader.h"

#include <link.h>

#include "modules/install.h"
#include "modules/modules.h"
#include "plan/plan.h"
#include "rt/stack.h"
#include "thread/slow_section.h"

#define WAIT_MS 1000

/* The demangler needs a large stack, and dlopen may be called on a thread with a small one. */
#define STACK_SIZE (512 * PMS_KIB)

static struct pms_stack stack;
static const struct r_debug *loader_state;
static struct pms_patch_set patches;
static bool started;
static bool watched;	       /* the loader's debugger hook is patched */
static bool awaits_relocation; /* some module is mapped, and has yet to call __gmon_start__ */

bool pms_loader_init(void)
{
	return pms_stack_map(&stack, STACK_SIZE);
}

/* Takes over the module lock and releases it. Skips the work if this thread is already in some. */
static void run_locked(void (*work)(void *), void *data)
{
	if (pms_process.module_lock.depth == 1)
		pms_arch_call_on_stack(work, data, stack.top);
	pms_unlock(&pms_process.module_lock);
}

void pms_loader_try_run(void (*work)(void *), void *data)
{
	if (pms_lock_within(&pms_process.module_lock, WAIT_MS))
		run_locked(work, data);
}

static void sync_modules(void *event)
{
	/* A child that was forked during a call of the tool's has inherited this flag. */
	pms_patches_are_deferred &= *(enum pms_load_event *)event == PMS_LOAD_RUNNING;
	pms_publish(&awaits_relocation,
		    pms_modules_sync(*(enum pms_load_event *)event, watched, 0));
}

static void on_event(enum pms_load_event event)
{
	struct pms_slow_section section;

	if (pms_load(&pms_process.stopped))
		return;
	pms_slow_section_begin_muted(&section);
	if (pms_process_adopt()) {
		pms_lock(&pms_process.module_lock);
		run_locked(sync_modules, &event);
	}
	pms_slow_section_end(&section);
}

static void on_loader_state(struct pms_probe *probe, const struct pms_regs *regs)
{
	(void)probe;
	(void)regs;
	if (loader_state->r_state == RT_CONSISTENT)
		on_event(PMS_LOAD_MAPPED);
}

void pms_loader_note_relocated(void)
{
	if (started && (!watched || pms_acquire(&awaits_relocation)) &&
	    pms_self != &pms_thread_muted)
		on_event(PMS_LOAD_RELOCATED);
}

/* A program that refers to _r_debug has a stale copy of it, so DT_DEBUG is asked first. */
static const struct r_debug *find_loader_state(const struct pms_dynamic *program)
{
	for (size_t i = 0; i < program->entry_count; i++)
		if (program->entries[i].d_tag == DT_DEBUG && program->entries[i].d_un.d_ptr)
			return (const struct r_debug *)program->entries[i].d_un.d_ptr;
	return &_r_debug;
}

/*
 * Patches r_brk, which the loader calls whenever its list changes. False if a debugger has its
 * breakpoint there, or a policy forbids new code.
 */
static bool watch_loader(void)
{
	static struct pms_module_hook hook;
	const struct pms_module *loader;
	static struct pms_probe probe = PMS_PROBE_FOR_ACTION(on_loader_state);
	struct pms_target target = {0};

	loader_state = find_loader_state(&pms_modules->object.dynamic);
	loader = pms_module_at(loader_state->r_brk);
	if (!loader || (loader->may_run && !pms_patches_are_deferred) || pms_arch_decoder_problem())
		return false;
	target.address = loader_state->r_brk - loader->object.image.base;
	pms_plan_patch(&loader->object, &target, PMS_ARCH_PATCH_MAX);
	hook.probe = &probe;
	patches.image = &loader->object.image;
	return pms_install_internal(&patches, &target, &hook);
}

void pms_loader_start(const struct pms_ending_actions *actions)
{
	pms_module_hooks_init(actions);
	sync_modules(&(enum pms_load_event){pms_patches_are_deferred ? PMS_LOAD_RUNNING
								     : PMS_LOAD_START});
	watched = pms_modules && watch_loader();
	started = true;
	pms_debug("loader: %s",
		  watched ? "watched" : "not watched; modules without start files are missed");
}

bool pms_loader_is_busy(void)
{
	return (loader_state ? loader_state : &_r_debug)->r_state != RT_CONSISTENT;
}

void pms_loader_catch_up(uint64_t edited_ns)
{
	pms_patch_set_read_back(&patches);
	pms_publish(&awaits_relocation, pms_modules_sync(PMS_LOAD_RUNNING, watched, edited_ns));
	if (!patches.members && pms_modules)
		watched = watch_loader();
}

struct pms_patch_set *pms_loader_patches(void)
{
	return &patches;
}

uintptr_t pms_loader_unhooked(uintptr_t function)
{
	const struct pms_module *module = pms_module_at(function);
	const struct pms_module_hook *hook =
		module ? pms_module_hook_at(module, function - module->object.image.base) : NULL;

	return hook && hook->scope.record->method != PMS_METHOD_REFUSED ? hook->probe->resume
									: function;
}
