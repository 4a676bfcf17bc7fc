#include "attach/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "live/proc.h"
#include "rt/sort.h"
#include "rt/text.h"
#include "tool.h"

#define HEADERS_SIZE (4 * PMS_KIB)
/* The dynamic symbols are near the start of a module, and the dynamic section may be far on. */
#define SYMBOLS_MAX (8 * PMS_MIB)
#define DYNAMIC_MAX (16 * PMS_KIB)
#define FILE_MAX (4096 * PMS_MIB)

int target_open(struct target *target)
{
	struct pids threads = proc_threads(target->pid);
	char path[32];

	target->task = threads.count ? threads.items[0] : 0;
	target->memory = -1;
	free(threads.items);
	if (!target->task)
		return ESRCH;
	snprintf(path, sizeof(path), "/proc/%d/mem", target->task);
	target->memory = open(path, O_RDWR | O_CLOEXEC);
	return target->memory < 0 ? errno : 0;
}

bool target_claim(const struct target *target)
{
	return fcntl(target->memory, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 ||
	       errno != EAGAIN;
}

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t size)
{
	return pread(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(target->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* Reading an unmapped address is an error while the program lives, and the end of the file after.
 */
bool target_is_unchanged(const struct target *target)
{
	return pread(target->memory, &(char){0}, 1, 0) != 0;
}

bool target_sees_file(const struct target *target, const char *path)
{
	char *there = format_text("/proc/%d/root%s", target->task, path);
	bool same = is_same_file(path, there);

	free(there);
	return same;
}

const struct proc_mapping *target_mapping_at(const struct target *target, uint64_t address)
{
	size_t rank = pms_rank(target->maps.items, target->maps.count, sizeof(*target->maps.items),
			       address);

	return rank && address < target->maps.items[rank - 1].high ? &target->maps.items[rank - 1]
								   : NULL;
}

const struct target_module *target_module_at(const struct target *target, uint64_t address)
{
	for (size_t i = 0; i < target->module_count; i++)
		if (address >= target->modules[i].low && address < target->modules[i].high)
			return &target->modules[i];
	return NULL;
}

/* A file that is merely mapped, and was not loaded, has no code where its headers say. */
static bool place_module(const struct target *target, struct target_module *module)
{
	const struct pms_image *image = &module->image;
	const Elf64_Phdr *table = pms_image_segment(image, PT_GNU_EH_FRAME);
	bool has_code = false;

	pms_image_extent(image, &module->low, &module->high);
	module->base = module->mapping->low - pms_round_down(module->low, getpagesize());
	module->low += module->base;
	module->high += module->base;
	module->unwind_table = table ? module->base + table->p_vaddr : 0;
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		const struct proc_mapping *there =
			target_mapping_at(target, module->base + segment->p_vaddr);

		has_code |= segment->p_type == PT_LOAD && segment->p_flags & PF_X && there &&
			    there->is_code;
	}
	return has_code;
}

static void add_module(struct target *target, const struct proc_mapping *mapping)
{
	struct target_module module = {.mapping = mapping};
	uint8_t *headers = checked(malloc(HEADERS_SIZE));

	if (target_read(target, mapping->low, headers, HEADERS_SIZE) &&
	    pms_image_of_file(&module.image, headers, HEADERS_SIZE) &&
	    place_module(target, &module)) {
		LENGTHEN(target->modules, target->module_count, target->module_count + 1);
		target->modules[target->module_count - 1] = module;
	} else {
		free(headers);
	}
}

static void forget_survey(struct target *target)
{
	for (size_t i = 0; i < target->module_count; i++)
		free((void *)target->modules[i].image.file);
	proc_maps_free(&target->maps);
	free(target->modules);
	target->modules = NULL;
	target->module_count = 0;
	target->program = target->loader = target->libc = target->library = NULL;
}

static uint64_t entry_point(const struct target *target)
{
	FILE *file = proc_open(target->task, "auxv");
	Elf64_auxv_t entry = {0};

	while (file && fread(&entry, sizeof(entry), 1, file) == 1 && entry.a_type != AT_ENTRY)
		;
	if (file)
		fclose(file);
	return entry.a_type == AT_ENTRY ? entry.a_un.a_val : 0;
}

static void recognize_modules(struct target *target)
{
	target->program = target_module_at(target, entry_point(target));
	/* The last is the oldest, where dlmopen() has loaded further copies. */
	for (size_t i = 0; i < target->module_count; i++) {
		const struct target_module *module = &target->modules[i];
		const char *name = pms_base_name(module->mapping->path);

		/* Before glibc 2.34 the files have its version in their names. */
		if (pms_starts_with(name, "libc.so.6") || pms_starts_with(name, "libc-2."))
			target->libc = module;
		else if (pms_starts_with(name, "ld-linux") || pms_starts_with(name, "ld-2."))
			target->loader = module;
		else if (strstr(name, "libpmshim.so"))
			target->library = module;
	}
}

void target_survey(struct target *target)
{
	forget_survey(target);
	proc_maps_read(&target->maps, target->task);
	/* Reading a device's memory could have effects. */
	for (size_t i = 0; i < target->maps.count; i++) {
		const struct proc_mapping *mapping = &target->maps.items[i];

		if (!mapping->offset && !mapping->is_shared && !mapping->is_writable &&
		    (*mapping->path == '/' || strcmp(mapping->path, "[vdso]") == 0) &&
		    !target_module_at(target, mapping->low))
			add_module(target, mapping);
	}
	recognize_modules(target);
}

void target_close(struct target *target)
{
	forget_survey(target);
	if (target->memory >= 0)
		close(target->memory);
	target->memory = -1;
	target->sigreturn = target->thunks = target->sites = 0;
}

/* The file may have been replaced, or be out of reach, so the symbols come from memory. */
static void copy_symbols(const struct target *target, struct target_module *module)
{
	const Elf64_Phdr *first = pms_image_segment(&module->image, PT_LOAD);
	const Elf64_Phdr *dynamic = pms_image_segment(&module->image, PT_DYNAMIC);
	const uint8_t *headers = module->image.file;
	size_t head, tail, size;
	uint8_t *copy;

	module->is_copied = true;
	if (!first || !dynamic || dynamic->p_offset > FILE_MAX)
		return;
	head = PMS_MAX(PMS_MIN(first->p_filesz, SYMBOLS_MAX), HEADERS_SIZE);
	tail = PMS_MIN(dynamic->p_filesz, DYNAMIC_MAX);
	size = PMS_MAX(head, dynamic->p_offset + tail);
	copy = checked(calloc(size, 1));
	target_read(target, module->mapping->low, copy, head);
	target_read(target, module->base + dynamic->p_vaddr, copy + dynamic->p_offset, tail);
	if (pms_image_of_file(&module->image, copy, size)) {
		module->image.base = module->base;
		pms_dynamic_read(&module->dynamic, &module->image);
	}
	free((void *)headers);
}

uint64_t target_symbol(const struct target *target, const struct target_module *module,
		       const char *name, uint64_t *size)
{
	const Elf64_Sym *symbol;

	if (!module)
		return 0;
	if (!module->is_copied)
		copy_symbols(target, &target->modules[module - target->modules]);
	symbol = pms_dynamic_find(&module->dynamic, &module->image, name, NULL);
	if (!symbol || symbol->st_shndx == SHN_UNDEF)
		return 0;
	if (size)
		*size = symbol->st_size;
	return module->base + symbol->st_value;
}

enum outcome target_refuse(const struct target *target, const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	complain("pid %d: %s", target->pid, message);
	return OUTCOME_FAILED;
}

enum outcome target_postpone(struct target *target, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(target->obstacle, sizeof(target->obstacle), format, arguments);
	va_end(arguments);
	return OUTCOME_AGAIN;
}
