#include "plan/runtimes.h"

#include "config/glob.h"
#include "plan/special.h"
#include "rt/text.h"

struct pms_runtime {
	const char *marker; /* the start of a symbol that gives it away */
	const char *reason;
	/* Its own symbols, where other libraries may be linked into its module. NULL for all. */
	const char *const *own;
};

static const struct pms_runtime go = {
	.reason = "it is in Go code, whose runtime walks and moves its own stacks"};
/* All of libjvm.so is the JVM. */
static const struct pms_runtime libjvm = {.reason = "it is in a JVM, which walks its own stacks"};

static const struct pms_runtime runtimes[] = {
	{"caml_call_gc", "it is in OCaml code, whose runtime walks its own stacks", NULL},
	{"stg_returnToStackTop", "it is in Haskell code, whose runtime keeps its own stacks", NULL},
	/* HotSpot's C++ has no namespace of its own. */
	{"JVM_GetStackAccessControlContext", "it is in a JVM, which walks its own stacks",
	 PMS_NAMES("_Z*", "JVM_*", "JNI_*", "Java_*", "jni_*", "checked_jni_*", "jvmti*", "jmm_*",
		   "jfr_*", "c2v_*", "Unsafe_*", "MHN_*", "Perf_*", "WB_*", "_Copy_*",
		   "*SafeFetch*", "SpinPause", "AsyncGetCallTrace")},
	/* Generated code also calls the embedder's functions, most of which take V8's types. */
	{"_ZN2v87Isolate10Initialize", "it is in V8, which walks its own stacks",
	 PMS_NAMES("_[ZR]*2v8*", "_Z*4node*", "_Z*5cppgc*", "_Z*4heap4base*", "_Z*7unibrow*",
		   "Builtins_*", "v8_*", "V8_*", "PushAllRegistersAndIterateStack")},
};

const struct pms_runtime *pms_runtime_find(const struct pms_object *object)
{
	if (pms_special_is_go(&object->image, &object->file))
		return &go;
	if (object->dynamic.soname && strcmp(object->dynamic.soname, "libjvm.so") == 0)
		return &libjvm;
	for (size_t i = 0; i < object->symbol_count; i++) {
		const char *name = object->symbols[i].name;

		for (const struct pms_runtime *runtime = runtimes;
		     runtime < runtimes + PMS_COUNT(runtimes); runtime++)
			if (name[0] == runtime->marker[0] && name[1] == runtime->marker[1] &&
			    pms_starts_with(name, runtime->marker))
				return runtime;
	}
	return NULL;
}

const char *pms_runtime_refusal(const struct pms_runtime *runtime, const struct pms_object *object,
				uint64_t address)
{
	bool is_named = false;

	if (!runtime)
		return NULL;
	for (size_t i = pms_object_first_from(object, address);
	     runtime->own && i < object->symbol_count && object->symbols[i].address == address;
	     i++) {
		if (pms_glob_match_any(runtime->own, object->symbols[i].name))
			return runtime->reason;
		is_named = true;
	}
	return is_named ? NULL : runtime->reason;
}
