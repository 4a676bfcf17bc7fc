#include "elf/names.h"

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* RHEL and Fedora */
#endif

size_t pms_name_unversioned(const char *name)
{
	size_t length = 0;

	while (name[length] && name[length] != '@')
		length++;
	return length;
}

size_t pms_name_stem(const char *name)
{
	size_t length = *name == '.';

	for (; name[length] && name[length] != '@'; length++) {
		if (name[length] != '.')
			continue;
		/* Old-style Rust mangling writes :: as two dots. */
		if (name[length + 1] != '.')
			break;
		length++;
	}
	return length;
}

bool pms_name_is_cold(const char *name)
{
	for (const char *at = name; (at = strstr(at, ".cold")); at++)
		if (!at[5] || at[5] == '.')
			return true;
	return false;
}

bool pms_name_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

static void collect(const char *part, size_t length, void *out)
{
	pms_text_put(out, part, length);
}

static void drop_abi_tags(struct pms_text *out, size_t from)
{
	char *tag = out->data + from, *end;

	while ((tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'))) {
		memmove(tag, end + 1, out->data + out->length - end);
		out->length -= end + 1 - tag;
	}
}

static bool try_demangler(struct pms_text *out, const char *stem, int options,
			  int (*demangler)(const char *, int, demangle_callbackref, void *))
{
	struct pms_text before = *out;

	if (demangler(stem, options, collect, out) && !out->cut) {
		drop_abi_tags(out, before.length);
		return true;
	}
	*out = before;
	out->data[out->length] = '\0';
	return false;
}

/* An old-style Rust name is valid C++ too, but ends in 17h, a 16-digit hash and E. */
static bool may_be_rust(const char *stem, size_t length)
{
	return stem[1] == 'R' || (length > 20 && pms_starts_with(stem + length - 20, "17h"));
}

static bool demangle(struct pms_text *out, const char *name, int options)
{
	size_t length = pms_name_stem(name);
	char stem[PMS_NAME_MAX];

	if (!pms_name_is_mangled(name) ||
	    !pms_format(stem, sizeof(stem), "%.*s", (int)length, name))
		return false;
	return (may_be_rust(stem, length) && try_demangler(out, stem, 0, rust_demangle_callback)) ||
	       try_demangler(out, stem, options, cplus_demangle_v3_callback);
}

bool pms_name_demangle(struct pms_text *out, const char *name, bool with_parameters)
{
	return demangle(out, name, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
}

bool pms_name_signature(struct pms_text *out, const char *name)
{
	return demangle(out, name, DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP);
}

void pms_name_display(struct pms_text *out, const char *name)
{
	size_t done = pms_name_demangle(out, name, false) ? pms_name_stem(name) : 0;

	pms_text_put(out, name + done, pms_name_unversioned(name) - done);
}
