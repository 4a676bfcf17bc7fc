/* Strips suffixes from symbol names, and demangles them. */
#pragma once

#include "rt/text.h"

/* Longer names are matched and shown as they are in the file. */
#define PMS_NAME_MAX 2048

/* The length without a version (@@GLIBC_2.2.5). */
size_t pms_name_unversioned(const char *name);
/* The length without a version or the suffix of a compiler's clone (.isra.0). */
size_t pms_name_stem(const char *name);
/*
 * Whether the name is that of a cold part of a function (foo.cold), which is jumped to and never
 * called.
 */
bool pms_name_is_cold(const char *name);
bool pms_name_is_mangled(const char *name);

/*
 * Appends the C++ or Rust name of the stem, without ABI tags. False, with nothing appended, if
 * there is none. Needs up to 256 KiB of stack, and calls libc.
 */
bool pms_name_demangle(struct pms_text *out, const char *name, bool with_parameters);
/* The same with parameters, but without the type that a template function returns. */
bool pms_name_signature(struct pms_text *out, const char *name);
/*
 * Appends the name as it is shown to users: demangled, without parameters, and with its clone
 * suffix.
 */
void pms_name_display(struct pms_text *out, const char *name);
