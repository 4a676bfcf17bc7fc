#include "plan/special.h"

#include "config/glob.h"
#include "rt/text.h"

#define GO_BUILD_ID_NOTE 4

static const struct kind {
	const char *const *names;
	const char *reason;
	enum pms_role role;
	bool needs_real_caller;
} entry_only[] = {
	{PMS_NAMES("dlopen", "dlmopen", "dlsym", "dlvsym", "mcount", "_mcount", "__fentry__"),
	 "it tells who called it from its return address", PMS_ROLE_NONE, true},
	{PMS_NAMES("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "__vfork", "clone",
		   "__clone", "__clone3", "getcontext"),
	 "it returns twice", PMS_ROLE_NONE, true},
	{PMS_NAMES("longjmp", "_longjmp", "siglongjmp", "__longjmp*", "____longjmp_chk",
		   "__libc_*longjmp"),
	 "it never returns", PMS_ROLE_NONE, false},
	{PMS_NAMES("setcontext", "swapcontext"), "it switches stacks", PMS_ROLE_SWITCHES_STACKS,
	 true},
	{PMS_NAMES("backtrace", "_Unwind_*", "unw_*", "_U*_getcontext*"), "it walks the stack",
	 PMS_ROLE_NONE, true},
	{PMS_NAMES("_exit", "_Exit"), "it ends the program", PMS_ROLE_EXITS, false},
	{PMS_NAMES("execl", "execl[ep]", "execv", "execv[ep]", "execvpe", "execveat", "fexecve"),
	 "it ends the program", PMS_ROLE_EXECS, false},
};

/* Code that is jumped to, or that is called with a convention of its own. */
static const char *const never_called[] = {
	"_start",
	"__restore_rt",
	"__start_context",
	"_dl_runtime_*",
	"_dl_start_user",
	"_dl_tlsdesc_*",
	"OUTLINED_FUNCTION_*",
	"__x86_indirect_thunk*",
	"__x86_return_thunk",
	"__x86.get_pc_thunk*",
	"__llvm_retpoline*",
	"__morestack*",
	NULL,
};

const char *pms_special_refusal(const char *name)
{
	/* A shortcut: every name that is refused starts with one of these. */
	if (*name != '_' && *name != 'O')
		return NULL;
	if (strcmp(name, "_dl_debug_state") == 0)
		return "debuggers and pmshim watch the loader there";
	return pms_glob_match_any(never_called, name) ? "it is not entered by an ordinary call"
						      : NULL;
}

static bool is_libc(const char *soname)
{
	return soname && strcmp(soname, "libc.so.6") == 0;
}

bool pms_special_is_allocator(const char *soname, const char *name)
{
	return is_libc(soname) &&
	       pms_glob_match_any(PMS_NAMES("*malloc", "*calloc", "*realloc", "*free", "*memalign",
					    "*valloc", "aligned_alloc"),
				  name);
}

static const struct kind *kind_of(const char *name)
{
	for (const struct kind *kind = entry_only; kind < entry_only + PMS_COUNT(entry_only);
	     kind++)
		for (const char *const *pattern = kind->names; *pattern; pattern++)
			if (**pattern == *name && pms_glob_match(*pattern, name))
				return kind;
	return NULL;
}

const char *pms_special_entry_only(const char *soname, const char *name, enum pms_role *role)
{
	const struct kind *kind = kind_of(name);

	if (kind)
		*role = kind->role == PMS_ROLE_EXITS && is_libc(soname) ? PMS_ROLE_EXITS_LAST
									: kind->role;
	return kind ? kind->reason : NULL;
}

bool pms_special_needs_real_caller(const char *name)
{
	const struct kind *kind = kind_of(name);

	return kind && kind->needs_real_caller;
}

bool pms_special_is_go(const struct pms_image *image, const struct pms_image *file)
{
	return pms_image_note(image, "Go", GO_BUILD_ID_NOTE).data ||
	       pms_elf_section(file, ".go.buildinfo").data;
}
