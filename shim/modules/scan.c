#include "modules/scan.h"

#include <link.h>
#include <sys/auxv.h>
#include <time.h>

#include "modules/callees.h"
#include "rt/file.h"
#include "rt/libc.h"
#include "rt/sys.h"
#include "unwind/unwinders.h"

#define PROGRAM_FILE "/proc/self/exe"

static const char *program_paths[2]; /* where its file may be, best first */
static unsigned scan_count;
static bool tool_has_called;

/* One pass over the loader's list of modules. */
struct scan {
	enum pms_load_event event;
	bool watched;	 /* as in pms_scan_update() */
	bool at_program; /* the pass is at the list's first entry, which is the program */
	int thread;
};

void pms_scan_init(const char *program, const char *argument_zero)
{
	program_paths[0] = program;
	program_paths[1] = argument_zero;
}

/*
 * The path of the program's ELF file. No one source is enough: the path that was run may be a
 * script, and after `ld.so PROGRAM`, /proc/self/exe is the loader.
 */
static const char *find_program_file(const struct pms_image *image)
{
	struct stat running, candidate;
	struct pms_image file;
	bool found = false;

	pms_file_stat(PROGRAM_FILE, 0, &running);
	for (size_t i = 0; i < PMS_COUNT(program_paths); i++) {
		if (pms_file_stat(program_paths[i], 0, &candidate) < 0)
			continue;
		found = candidate.st_dev == running.st_dev && candidate.st_ino == running.st_ino;
		if (!found && pms_elf_open(&file, program_paths[i])) {
			found = pms_elf_is_loaded_as(&file, image);
			pms_elf_close(&file);
		}
		if (found && !pms_starts_with(program_paths[i], "/dev/fd/"))
			return program_paths[i];
	}
	return PROGRAM_FILE;
}

static uint64_t identify(const char *path)
{
	struct stat status;

	pms_file_stat(path, 0, &status);
	return status.st_ino ^ pms_hash(status.st_dev + status.st_size) << 32 ^
	       (status.st_mtim.tv_sec * PMS_NS_PER_SECOND + status.st_mtim.tv_nsec);
}

static struct pms_module *new_module(const char *path, uint64_t identity, bool is_program)
{
	struct pms_module *module = PMS_POOL_NEW(&pms_module_pool, struct pms_module, 1);
	char real[PMS_PATH_MAX], *deleted;

	pms_elf_real_path(real, path);
	if (is_program && (deleted = strstr(real, " (deleted)")))
		*deleted = '\0';
	if (!module || !(module->path = pms_pool_copy(&pms_module_pool, path)) ||
	    !(module->names.real_name = pms_pool_copy(&pms_module_pool, pms_base_name(real))))
		return NULL;
	module->names.name = strcmp(path, PROGRAM_FILE) == 0 ? module->names.real_name
							     : pms_base_name(module->path);
	module->names.is_program = is_program;
	module->identity = identity;
	module->patches.image = &module->object.image;
	return module;
}

/* Appends a module to the list: an unloaded one for the same file, or else a new one. */
static struct pms_module *take_module(const char *path, bool is_program)
{
	struct pms_module **link = &pms_modules, *module = NULL;
	uint64_t identity = identify(path);

	while (*link) {
		if (!module && !PMS_LOADED(*link) && (*link)->identity == identity &&
		    strcmp((*link)->path, path) == 0) {
			module = *link;
			*link = module->next;
			module->next = NULL;
		} else {
			link = &(*link)->next;
		}
	}
	*link = module ? module : new_module(path, identity, is_program);
	return *link;
}

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3; /* FNV-1a */
	return hash;
}

static uint64_t fingerprint(const struct dl_phdr_info *info)
{
	struct pms_image image = {info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr, NULL, 0};
	struct pms_bytes id = pms_image_build_id(&image);
	uint64_t hash = mix(1, info->dlpi_name, strlen(info->dlpi_name));

	hash = mix(hash, image.segments, image.segment_count * sizeof(*image.segments));
	return mix(hash, id.data, id.size);
}

static void add_soname(struct pms_module *module)
{
	struct pms_module_names *names = &module->names;

	if (!names->soname && *module->object.dynamic.soname)
		names->soname = pms_pool_copy(&pms_module_pool, module->object.dynamic.soname);
	/* A library that is loaded through a descriptor would be named by its number. */
	if (names->soname &&
	    (pms_starts_with(module->path, "/dev/fd/") ||
	     (pms_starts_with(module->path, "/proc/") && strstr(module->path, "/fd/"))))
		names->name = names->soname;
}

static void add_module(const struct dl_phdr_info *info, const struct scan *scan)
{
	struct pms_image image = {info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr, NULL, 0};
	struct pms_module *module;
	uint64_t low, high;

	pms_image_extent(&image, &low, &high);
	low += image.base;
	high += image.base;
	if (low == getauxval(AT_SYSINFO_EHDR)) {
		pms_images_publish_vdso(&image);
		return;
	}
	module = take_module(scan->at_program ? find_program_file(&image) : info->dlpi_name,
			     scan->at_program);
	if (!module)
		return;
	module->object = (struct pms_object){.image = image};
	pms_dynamic_read(&module->object.dynamic, &image);
	add_soname(module);
	pms_images_publish(&module->listing, &image);
	pms_unwinders_add(&module->object.image, &module->object.dynamic);
	module->stage = PMS_MODULE_NEW;
	module->low = low;
	module->high = high;
	module->fingerprint = fingerprint(info);
	module->still_listed = true;
	module->scan_number = scan_count;
	module->loaded_by = scan->thread;
	module->initial = scan->event == PMS_LOAD_START;
	module->relocated = scan->event != PMS_LOAD_MAPPED;
	module->internal =
		pms_within((uintptr_t)pms_scan_update, low, high - low) ||
		(!scan->at_program && pms_within(pms_arch_decoder_address(), low, high - low));
	/*
	 * If the loader is not watched, a module that does not call __gmon_start__ is noticed only
	 * at some later dlopen, when other threads may long have been using it.
	 */
	module->may_run =
		!pms_libc_is_single_threaded() &&
		(module->initial || (!scan->watched && !pms_dynamic_imports(&module->object.dynamic,
									    "__gmon_start__")));
}

/* Whether the loader's entry is the copy of the module that we hooked, and not a later one. */
static bool is_same_copy(const struct pms_module *module, const struct dl_phdr_info *info,
			 const struct scan *scan)
{
	const struct pms_patch *patch;

	if (!PMS_LOADED(module) || module->object.image.base != info->dlpi_addr ||
	    module->object.image.segments != info->dlpi_phdr)
		return false;
	if (module->initial)
		return true;
	/*
	 * The tool may have reverted any patch, the loader's too, and threads may be in the stubs.
	 */
	if (tool_has_called)
		return module->fingerprint == fingerprint(info);
	if (scan->watched)
		return true;
	/*
	 * The module may have been unloaded unnoticed, and something loaded at the same address.
	 * That would have another name, or lack our patches.
	 */
	if (strcmp(module->path, info->dlpi_name) != 0)
		return false;
	patch = pms_patch_set_find_applied(&module->patches, PMS_EVERY_PROBE);
	if (patch)
		return pms_sys_may_be_readable(patch->at) && pms_patch_matches_memory(patch);
	return module->hook_count == 0 && module->identity == identify(module->path);
}

static int mark_if_known(struct dl_phdr_info *info, size_t size, void *scan)
{
	(void)size;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		module->still_listed |= is_same_copy(module, info, scan);
	return 0;
}

static int add_if_new(struct dl_phdr_info *info, size_t size, void *data)
{
	const struct pms_module *known = pms_modules;
	struct scan *scan = data;

	(void)size;
	while (known && !(PMS_LOADED(known) && known->object.image.segments == info->dlpi_phdr))
		known = known->next;
	if (!known)
		add_module(info, scan);
	scan->at_program = false;
	return 0;
}

static void unload(struct pms_module *module)
{
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME);

	pms_module_serial++;
	PMS_EACH_HOOK(module, hook) {
		pms_module_hook_time(hook, false, now);
		hook->is_installed = false;
		hook->removed = true;
	}
	pms_images_withdraw(&module->listing);
	pms_unwinders_remove(&module->object.image);
	pms_callees_unload(module);
	pms_patch_set_release(&module->patches);
	module->got_count = 0;
	module->stage = PMS_MODULE_UNLOADED;
}

void pms_scan_update(enum pms_load_event event, bool watched)
{
	struct scan scan = {event, watched, true, pms_sys_tid()};

	tool_has_called |= event == PMS_LOAD_RUNNING;
	for (struct pms_module *module = pms_modules; module; module = module->next)
		module->still_listed = false;
	dl_iterate_phdr(mark_if_known, &scan);

	for (struct pms_module *module = pms_modules; module; module = module->next) {
		if (PMS_LOADED(module) && !module->still_listed)
			unload(module);
		if (!PMS_LOADED(module) || module->relocated)
			continue;
		/*
		 * A module without start files never calls __gmon_start__. The next dlopen shows
		 * that it has been relocated, but by then other threads may be running it.
		 */
		if (event == PMS_LOAD_MAPPED)
			module->may_run = !pms_libc_is_single_threaded();
		module->relocated = event != PMS_LOAD_RELOCATED || module->loaded_by == scan.thread;
	}
	scan_count++;
	dl_iterate_phdr(add_if_new, &scan);
}
