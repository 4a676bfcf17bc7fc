#include "explore/code.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <time.h>

#include "arch/arch.h"
#include "config/glob.h"
#include "elf/minidebug.h"
#include "elf/names.h"
#include "inspect/debug.h"
#include "plan/special.h"
#include "rt/sys.h"
#include "tool.h"

#define LOCATIONS_MAX 20000
#define VDSO "[vdso]"
/* How far back to look for a function that encloses labels. */
#define MOST_LABELS 64

struct code_text {
	UT_hash_handle hh;
	char bytes[];
};

static const char *const system_modules[] = {
	"libc.so*",	 "libc-[0-9]*",	 "ld-linux*",  "ld-[0-9]*", "libpthread*.so*",
	"libgcc_s*.so*", "libZydis.so*", "\\[vdso\\]", NULL,
};

const char *code_text(struct code *code, const char *bytes)
{
	size_t length = strlen(bytes);
	struct code_text *text;

	HASH_FIND(hh, code->texts, bytes, length, text);
	if (!text) {
		text = checked(malloc(sizeof(*text) + length + 1));
		memcpy(text->bytes, bytes, length + 1);
		HASH_ADD_KEYPTR(hh, code->texts, text->bytes, length, text);
	}
	return text->bytes;
}

static enum module_role role_of(const char *path)
{
	static const char *const anonymous[] = {"//anon", "/memfd:*",	     "/dev/zero*",
						"/SYSV*", "/anon_hugepage*", NULL};

	if (strstr(pms_base_name(path), "libpmshim.so"))
		return MODULE_PMSHIM;
	if (pms_glob_match_any(system_modules, pms_base_name(path)))
		return MODULE_SYSTEM;
	return *path != '/' || pms_glob_match_any(anonymous, path) ? MODULE_JIT : MODULE_PROGRAM;
}

struct code_module *code_module(struct code *code, const char *path, uint64_t inode)
{
	struct code_module model = {.role = role_of(path),
				    .mapped_ns = pms_sys_clock_ns(CLOCK_REALTIME)};

	model.inode = model.role == MODULE_JIT ? 0 : inode;
	model.path = code_text(code, model.role == MODULE_JIT ? "[JIT]" : path);
	model.name = pms_base_name(model.path);
	return TABLE_GET(code->modules, model, path);
}

/* An overlay file system shows another inode than the one that is mapped. There, a file that has
 * not changed since the mapping was seen is taken to be the same. */
static bool is_mapped_file(const struct code_module *module, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       (status.st_ino == module->inode ||
		status.st_ctim.tv_sec * PMS_NS_PER_SECOND + status.st_ctim.tv_nsec <
			module->mapped_ns);
}

static bool open_file(struct code_module *module, const char *path)
{
	struct program_file *file = &module->file;
	struct pms_image *image = &file->object.image;

	if (!is_mapped_file(module, path) || !pms_elf_open(image, path))
		return false;
	if (pms_elf_header(image->file, image->file_size)->e_machine != PMS_ARCH_ELF_MACHINE) {
		pms_elf_close(image);
		return false;
	}
	file->path = file->real_path = format_text("%s", path);
	pms_dynamic_read(&file->object.dynamic, image);
	pms_object_open(&file->object, path);
	module->frames = frame_index_make(image);
	return true;
}

/* Every 64-bit process has the same vDSO as the tool. */
static bool open_vdso(struct pms_object *object)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header || !pms_image_of_file(&object->image, (const uint8_t *)header,
					  header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)))
		return false;
	pms_dynamic_read(&object->dynamic, &object->image);
	return true;
}

static bool is_static_program(const struct pms_object *object)
{
	bool is_program =
		pms_elf_header(object->image.file, object->image.file_size)->e_type == ET_EXEC;

	for (size_t i = 0; i < object->dynamic.entry_count; i++)
		is_program |= object->dynamic.entries[i].d_tag == DT_FLAGS_1 &&
			      object->dynamic.entries[i].d_un.d_val & DF_1_PIE;
	return is_program && !pms_image_segment(&object->image, PT_INTERP);
}

static const char *refusal_of(const struct code_module *module)
{
	if (is_static_program(&module->file.object))
		return "the program is statically linked, so it cannot load the library";
	if (module->role == MODULE_SYSTEM)
		return "it is in the C library or the loader, which are left alone unless named";
	return NULL;
}

bool module_open(struct code *code, struct code_module *module, int pid)
{
	struct pms_object *object = &module->file.object;
	char *inside;

	if (module->was_tried || module->role == MODULE_JIT)
		return module->is_open;
	module->was_tried = true;
	inside = format_text("/proc/%d/root%s", pid, module->path);
	if (strcmp(module->path, VDSO) == 0)
		module->is_open = open_vdso(object);
	else
		module->is_open =
			open_file(module,
				  is_same_file(inside, module->path) ? module->path : inside) ||
			open_file(module, module->path);
	free(inside);
	if (!module->is_open)
		return false;
	if (!pms_object_sort(object))
		checked(NULL);
	/* The loader knows libz.so.1.2.13 as libz.so.1. */
	if (object->dynamic.soname && *object->dynamic.soname &&
	    pms_starts_with(module->name, object->dynamic.soname))
		module->name = code_text(code, object->dynamic.soname);
	module->refusal = refusal_of(module);
	module->runtime = pms_runtime_find(object);
	module->file.names.name = module->file.names.real_name = module->name;
	return true;
}

static struct code_function *function_for(struct code *code, struct code_module *module,
					  const char *symbol, uint64_t address,
					  enum function_kind kind)
{
	struct code_function model = {.module = module,
				      .symbol = code_text(code, symbol),
				      .address = address,
				      .kind = kind};
	struct code_function *function = TABLE_GET(code->functions, model, kind);
	char buffer[2 * PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);

	if (!function->name) {
		pms_name_display(&name, symbol);
		function->name = code_text(code, buffer);
	}
	return function;
}

static const char *advice_on_symbols(const struct code_module *module)
{
	if (module->role == MODULE_JIT)
		return "JIT code has no symbols; have it write /tmp/perf-PID.map, as with 'node --perf-basic-prof', or 'jcmd PID Compiler.perfmap' for a running JVM";
	if (!module->is_open)
		return "its file is gone, or is not a 64-bit ELF file that may be read; keep the file until the run ends";
	if (strcmp(module->path, VDSO) == 0)
		return "the kernel names only the entry points of this code, which reads the clock";
	if (module->file.object.stripped)
		return "it is stripped; install its debug symbols (on Debian and Ubuntu, its package's -dbgsym), or use a build that is not stripped" PMS_MINIDEBUG_ADVICE;
	return "no symbol covers this code; link it without discarding local symbols";
}

static struct code_function *unnamed_function(struct code *code, struct code_module *module)
{
	char *name = format_text(*module->name == '[' ? "%s" : "[%s]", module->name);
	struct code_function *function = function_for(code, module, name, 0, FUNCTION_UNNAMED);

	free(name);
	function->name = function->symbol;
	function->refusal = advice_on_symbols(module);
	return function;
}

/* A symbol without a size reaches to the next one, unless there may be unnamed code between. */
static const struct pms_symbol *symbol_around(const struct pms_object *object, uint64_t address)
{
	size_t after = pms_object_first_from(object, address + 1);
	uint64_t start, end;

	for (size_t i = after; i-- && after - i <= MOST_LABELS;) {
		const struct pms_symbol *symbol = &object->symbols[i];

		if (address - symbol->address < symbol->size)
			return pms_object_symbol_at(object, symbol->address);
	}
	if (!after || object->symbols[after - 1].size || object->stripped)
		return NULL;
	pms_object_neighbours(object, address, &start, &end);
	return pms_object_symbol_at(object, start);
}

static bool is_in_plt(const struct pms_image *image, uint64_t address)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
	const uint8_t *at = pms_image_code(image, address).data;

	for (size_t i = 0; at && i < PMS_COUNT(sections); i++) {
		struct pms_bytes bytes = pms_elf_section(image, sections[i]);

		if (pms_within((uintptr_t)at, (uintptr_t)bytes.data, bytes.size))
			return true;
	}
	return false;
}

struct code_function *code_function_at(struct code *code, struct code_module *module,
				       uint64_t address)
{
	const struct pms_object *object = &module->file.object;
	const struct pms_symbol *symbol = module->is_open ? symbol_around(object, address) : NULL;
	struct code_function *function;

	if (module->is_open && (!symbol || !symbol->size) && is_in_plt(&object->image, address)) {
		function = function_for(code, module, "[PLT]", 0, FUNCTION_NAMED);
		function->refusal = "it is the table of jumps to other modules";
		return function;
	}
	if (!symbol)
		return unnamed_function(code, module);
	function = function_for(code, module, symbol->name, symbol->address, FUNCTION_NAMED);
	function->size = symbol->size;
	if (!function->refusal)
		function->refusal = module->refusal;
	if (!function->refusal)
		function->refusal = pms_runtime_refusal(module->runtime, object, symbol->address);
	if (!function->refusal)
		function->refusal = pms_name_is_cold(symbol->name)
					    ? "it is a part of another function"
					    : pms_special_refusal(symbol->name);
	return function;
}

/* libdw would otherwise download it, while samples pile up. */
static bool has_local_dwarf(const struct program_file *file)
{
	const struct pms_image *image = &file->object.image;
	struct pms_image debug = {0};
	bool found = pms_elf_section(image, ".debug_info").size ||
		     pms_elf_open_debug(&debug, image, image, file->real_path);

	pms_elf_close(&debug);
	return found;
}

/* The debug information of the system's modules is large, compressed and on every stack, and tells
 * little about the program. */
static size_t inlined_names(struct code_module *module, uint64_t address, const char **names)
{
	struct debug_info *debug;

	if (!module->knows_inlines && module->is_open && module->role == MODULE_PROGRAM &&
	    has_local_dwarf(&module->file) && (debug = debug_open(&module->file)))
		module->inlines = inlines_open(debug_dwarf(debug));
	module->knows_inlines = true;
	return module->inlines ? inlines_at(module->inlines, address, names) : 0;
}

struct location *code_locate(struct code *code, struct code_module *module, uint64_t address)
{
	struct location model = {.module = module, .address = address};
	struct location *location = TABLE_FIND(code->locations, model, address);
	const char *names[INLINES_MAX];
	const struct pms_image *image = &module->file.object.image;
	struct pms_cfi cfi;

	if (location)
		return location;
	if (HASH_COUNT(code->locations) == LOCATIONS_MAX)
		FREE_TABLE(code->locations, free(element->functions));
	location = TABLE_GET(code->locations, model, address);
	location->has_unwind_table = module->is_open && pms_cfi_find(&cfi, image, address);
	if (location->has_unwind_table) {
		location->rule = cfi.cfa;
		location->has_plain_rule = !cfi.signal_frame && !cfi.cfa.computed &&
					   cfi.cfa.link.base != PMS_SAVED_UNKNOWN &&
					   cfi.cfa.fp.base != PMS_SAVED_UNKNOWN;
	}
	location->has_unwind_table |= frame_index_covers(&module->frames, image, address);
	location->count = 1 + inlined_names(module, address, names);
	location->functions = checked(calloc(location->count, sizeof(void *)));
	location->functions[0] = code_function_at(code, module, address);
	for (size_t i = 1; i < location->count; i++) {
		location->functions[i] =
			function_for(code, module, names[i - 1], 0, FUNCTION_INLINED);
		location->functions[i]->refusal = "it was inlined, so there is no call to hook";
	}
	return location;
}

struct code_function *code_jit_function(struct code *code, struct code_module *module,
					const char *name)
{
	struct code_function *function = name ? function_for(code, module, name, 0, FUNCTION_NAMED)
					      : unnamed_function(code, module);

	function->name = function->symbol;
	if (name)
		function->refusal = "it is JIT code";
	return function;
}

struct code_function *code_mark(struct code *code, const char *name)
{
	struct code_function *function = function_for(code, NULL, name, 0, FUNCTION_MARK);

	function->refusal = "it is not a function";
	return function;
}

static void close_module(struct code_module *module)
{
	inlines_close(module->inlines);
	debug_close(module->file.debug);
	pms_object_close(&module->file.object);
	if (module->file.path)
		pms_elf_close(&module->file.object.image);
	free(module->file.path);
	free(module->frames.entries);
}

void code_free(struct code *code)
{
	FREE_TABLE(code->locations, free(element->functions));
	FREE_TABLE(code->functions, (void)0);
	FREE_TABLE(code->modules, close_module(element));
	FREE_TABLE(code->texts, (void)0);
}
